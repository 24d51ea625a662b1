package io.millrace.core.backup;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RestoreState;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.EndRestore;
import io.millrace.runtime.DeadlineTimer;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On the broker that is in charge, completes a restore: once the leaders have all records, it restores the groups'
 * offsets and the cluster's settings. Each step can be repeated by a successor. It runs on one loop.
 */
public final class RestoreDriver {
    private static final Logger LOG = LoggerFactory.getLogger(RestoreDriver.class);
    private static final long POLL_MS = 100;
    private static final long RETRY_MS = 1000;

    private final BackupContext context;
    private final RestoreParticipant participant;
    private final OffsetRestorer offsets;
    private final SettingsRestorer settings;
    private final DeadlineTimer timer;
    private boolean isRunning;
    private boolean hasFailed;

    public RestoreDriver(BackupContext context, RestoreParticipant participant, GroupCoordinator groups) {
        this.context = context;
        this.participant = participant;
        this.offsets = new OffsetRestorer(context, groups);
        this.settings = new SettingsRestorer(context);
        this.timer = new DeadlineTimer(context.loop(), this::step);
    }

    /** Call it on any thread, when the image has changed. */
    public void onImage() {
        if (context.image().remote().restore().isRunning()) {
            context.loop().execute(() -> timer.checkWithin(POLL_MS));
        }
    }

    public void close() {
        context.loop().execute(timer::close);
    }

    private void step() {
        ClusterImage image = context.image();
        RestoreState restore = image.remote().restore();
        if (isRunning || !restore.isRunning() || !context.isInCharge(image)) {
            return;
        }
        RestoreSource source = participant.sourceOf(restore);
        if (source == null) {
            timer.checkWithin(POLL_MS);
            return;
        }
        isRunning = true;
        List<Topic> topics = RestoreParticipant.topicsOf(restore, image);
        long partitions = topics.stream()
                .flatMap(topic -> Stream.ofNullable(source.image().topic(topic.name())))
                .mapToLong(Topic::partitionCount)
                .sum();
        context.follow(
                context.then(
                        participant.reportOfAll(image).thenApply(Outcome::ok),
                        report -> report.getFinishedPartitions() < partitions
                                ? completedFuture(Done.OK)
                                : complete(restore, source, topics)),
                outcome -> {
                    if (!outcome.isOk() && !hasFailed) {
                        LOG.warn("The restore cannot be completed yet: {}", outcome.message());
                    }
                    isRunning = false;
                    hasFailed = !outcome.isOk();
                    participant.setProblem(outcome.message());
                    timer.checkWithin(hasFailed ? RETRY_MS : POLL_MS);
                });
    }

    private CompletableFuture<Outcome<Done>> complete(RestoreState restore, RestoreSource source, List<Topic> topics) {
        Map<String, UUID> ids = topics.stream().collect(Collectors.toMap(Topic::name, Topic::id));
        CompletableFuture<Outcome<Done>> restored = context.then(
                offsets.restore(restore, source, ids),
                done -> restore.chosenTopics().isEmpty() ? settings.restore(source.image()) : completedFuture(Done.OK));
        var end = EndRestore.newBuilder().setId(restore.id()).setCompletes(true);
        return context.then(
                        restored,
                        done -> context.controller().execute(Call.newBuilder().setEndRestore(end), 0))
                .thenApply(outcome -> {
                    if (outcome.isOk()) {
                        LOG.info("Restored {} topic(s) from {}", ids.size(), Text.printable(restore.url()));
                    }
                    return outcome;
                });
    }
}
