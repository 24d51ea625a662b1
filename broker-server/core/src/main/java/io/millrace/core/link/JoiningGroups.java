package io.millrace.core.link;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.groups.SourceOffsets;
import io.millrace.core.link.proto.CopiedGroup;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.peer.BackgroundWork;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkImage;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.Topic;
import io.millrace.net.LogRateLimiter;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a group's offsets at each link's source when the group starts here, so that it goes on exactly where it stopped
 * there, however shortly before. It runs on one loop.
 */
public final class JoiningGroups implements SourceOffsets {
    private static final Logger LOG = LoggerFactory.getLogger(JoiningGroups.class);

    /** Long enough for Kafka to replace a coordinator, and below the clients' time-outs. */
    private static final int MAX_WAIT_MS = 20_000;

    /** After a promotion, the source may be gone for good. */
    private static final int MAX_WAIT_WHEN_PROMOTED_MS = 2000;

    /** After a source has not answered, groups do without it for this long. */
    private static final long SKIP_MS = 60_000;

    private final LinkContext context;
    private final LogRateLimiter warnings = new LogRateLimiter(10);
    private final Map<String, CompletableFuture<Outcome<Done>>> open = new HashMap<>();
    private final Map<Long, Long> skipUntilMs = new HashMap<>();

    public JoiningGroups(LinkContext context) {
        this.context = context;
    }

    @Override
    public boolean exist() {
        return !context.image().links().byId().isEmpty();
    }

    @Override
    public CompletableFuture<Outcome<Done>> copyNow(String groupId, GroupCoordinator coordinator) {
        return context.then(completedFuture(Done.OK), onLoop -> {
            CompletableFuture<Outcome<Done>> shared = open.get(groupId);
            if (shared == null) {
                LinkImage links = context.image().links();
                skipUntilMs.keySet().retainAll(links.byId().keySet());
                shared = BackgroundWork.all(links.all().stream()
                                .map(link -> copyFrom(link, groupId, coordinator))
                                .toList())
                        .thenApply(all -> all.and(Done.OK));
                open.put(groupId, shared);
                context.follow(shared, done -> open.remove(groupId));
            }
            return shared;
        });
    }

    private CompletableFuture<Outcome<Done>> copyFrom(ClusterLink link, String groupId, GroupCoordinator coordinator) {
        List<LinkedTopic> topics = context.image().links().topicsOf(link.id());
        if (topics.isEmpty() || context.loop().nowMs() < skipUntilMs.getOrDefault(link.id(), Long.MIN_VALUE)) {
            return completedFuture(Done.OK);
        }
        int waitMs = topics.stream().anyMatch(LinkedTopic::isCopy) ? MAX_WAIT_MS : MAX_WAIT_WHEN_PROMOTED_MS;
        CallScope scope = context.peers().backgroundScope(context.loop());
        CompletableFuture<Outcome<CopiedGroup>> read = context.within(
                waitMs,
                scope.retry(
                        scope.after(waitMs),
                        error -> ErrorKind.isRetriable(error) || error == ErrorCode.REQUEST_TIMED_OUT,
                        () -> read(link, groupId)));
        return read.thenCompose(outcome -> {
            if (outcome.isOk()) {
                return GroupSync.commitHere(coordinator, outcome.value())
                        .thenApply(
                                committed -> ErrorKind.isRetriable(committed.error()) ? committed.refusal() : Done.OK);
            }
            if (outcome.error() == ErrorCode.LEADER_NOT_AVAILABLE || outcome.error() == ErrorCode.REQUEST_TIMED_OUT) {
                skipUntilMs.put(link.id(), context.loop().nowMs() + SKIP_MS);
            }
            if (outcome.error() != ErrorCode.GROUP_ID_NOT_FOUND && warnings.allowOne()) {
                LOG.warn(
                        "Group {} starts from the offsets that link {} last copied, if any. {}",
                        Text.quote(groupId),
                        link.name(),
                        outcome.message());
            }
            return completedFuture(Done.OK);
        });
    }

    private CompletableFuture<Outcome<CopiedGroup>> read(ClusterLink link, String groupId) {
        SourceClient source = context.sources().of(link);
        return context.then(
                context.then(
                        source.findCoordinator(groupId), coordinator -> source.offsets(coordinator, groupId, true)),
                offsets -> {
                    ClusterImage image = context.image();
                    List<Topic> topics = offsets.keySet().stream()
                            .map(TopicPartition::topic)
                            .distinct()
                            .flatMap(name -> Stream.ofNullable(image.topic(name)))
                            .filter(topic -> image.links().topic(topic.id()) != null)
                            .toList();
                    List<UUID> promoted = topics.stream()
                            .map(Topic::id)
                            .filter(id -> !image.links().isCopy(id))
                            .toList();
                    return context.then(
                            source.metadata(topics.stream().map(Topic::name).toList()),
                            metadata -> LinkReports.onPartitions(context, link.id(), promoted)
                                    .thenApply(gathered -> gathered.map(
                                            reports -> GroupSync.select(link, groupId, offsets, reports, metadata, true)
                                                    .build())));
                });
    }
}
