package io.millrace.core.link;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.link.proto.SyncProblem;
import io.millrace.core.link.source.LinkContext;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkSettings;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.proto.ChangeLink;
import io.millrace.runtime.DeadlineTimer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On the broker that is in charge, syncs each link's topics, ACLs and groups, round after round. A successor needs nothing
 * from it. It runs on one loop.
 */
final class LinkDriver {
    private static final Logger LOG = LoggerFactory.getLogger(LinkDriver.class);

    private static final long MIN_PAUSE_MS = 1000;
    private static final long MAX_PAUSE_MS = 30_000;

    /** A large source is asked for a fifth of the time at most. */
    private static final int PAUSE_FACTOR = 4;

    /** Whoever held the writes has died, since it would have released them by now. */
    private static final long ABANDONED_MS = Promotion.MAX_HOLD_MS + 2000;

    private static final long REVIEW_MS = 500;
    private static final int RELEASE_TIMEOUT_MS = 5000;

    private final class Rounds {
        final GroupSync groupSync = new GroupSync(context, groups);
        List<SyncProblem> problems = List.of();

        @Nullable
        LinkSettings lastSettings;

        long dueMs;
        boolean isRunning;
    }

    private final LinkContext context;
    private final TopicSync topics;
    private final AclSync acls;
    private final GroupCoordinator groups;
    private final boolean hasAuthorizer;
    private final DeadlineTimer timer;
    private final Map<Long, Rounds> byLink = new HashMap<>();
    private final Map<LinkedTopic, Long> heldSinceMs = new HashMap<>();

    LinkDriver(LinkContext context, TopicSync topics, GroupCoordinator groups, boolean hasAuthorizer) {
        this.context = context;
        this.topics = topics;
        this.acls = new AclSync(context);
        this.groups = groups;
        this.hasAuthorizer = hasAuthorizer;
        this.timer = new DeadlineTimer(context.loop(), this::review);
    }

    /** Call it on any thread, when the image has changed. */
    void onImage() {
        if (!context.image().links().byId().isEmpty()) {
            context.loop().execute(() -> timer.checkWithin(REVIEW_MS));
        }
    }

    void close() {
        context.loop().execute(() -> {
            timer.close();
            context.sources().retain(Set.of());
        });
    }

    List<SyncProblem> problemsOf(long linkId) {
        Rounds rounds = byLink.get(linkId);
        return rounds == null ? List.of() : rounds.problems;
    }

    /** One round, on any broker, beside those of the one in charge. Gives what has failed. */
    CompletableFuture<List<SyncProblem>> syncOnce(ClusterLink link) {
        // The review closes the client, should the link have been deleted meanwhile.
        return sync(link, new GroupSync(context, groups))
                .whenCompleteAsync((problems, bug) -> timer.checkWithin(REVIEW_MS), context.loop());
    }

    private void review() {
        ClusterImage image = context.image();
        boolean isInCharge = context.isInCharge(image);
        context.sources().retain(image.links().byId().keySet());
        byLink.keySet().removeIf(id -> !isInCharge || !image.links().byId().containsKey(id));
        if (isInCharge) {
            image.links().all().forEach(this::beginIfDue);
            releaseAbandoned(image);
        }
        if (!image.links().byId().isEmpty()) {
            timer.checkWithin(REVIEW_MS);
        }
    }

    private void beginIfDue(ClusterLink link) {
        Rounds rounds = byLink.computeIfAbsent(link.id(), id -> new Rounds());
        long startMs = context.loop().nowMs();
        if (rounds.isRunning
                || link.settings().isPaused()
                || (link.settings().equals(rounds.lastSettings) && startMs < rounds.dueMs)) {
            return;
        }
        rounds.isRunning = true;
        rounds.lastSettings = link.settings();
        context.follow(sync(link, rounds.groupSync), problems -> {
            long nowMs = context.loop().nowMs();
            if (rounds.problems.isEmpty() && !problems.isEmpty()) {
                SyncProblem first = problems.get(0);
                LOG.warn(
                        "Link {} has {} problem(s), and keeps trying. {}{}",
                        link.name(),
                        problems.size(),
                        first.getTopic().isEmpty() ? "" : first.getTopic() + ": ",
                        first.getText());
            }
            timer.checkWithin(REVIEW_MS);
            rounds.isRunning = false;
            rounds.problems = problems;
            // A round that has waited for a broker that is down says nothing of the source's size.
            boolean hasFailed =
                    problems.stream().anyMatch(problem -> problem.getTopic().isEmpty());
            rounds.dueMs = nowMs
                    + Math.max(MIN_PAUSE_MS, hasFailed ? 0 : Math.min(MAX_PAUSE_MS, PAUSE_FACTOR * (nowMs - startMs)));
        });
    }

    private CompletableFuture<List<SyncProblem>> sync(ClusterLink link, GroupSync groupSync) {
        return topics.run(link)
                .thenComposeAsync(
                        outcome -> {
                            var problems = new ArrayList<SyncProblem>();
                            if (!outcome.isOk()) {
                                note(problems, "", outcome);
                                return completedFuture(problems);
                            }
                            var copied = new TreeSet<String>();
                            for (PlannedTopic topic : outcome.value().topics()) {
                                if (topic.problem().isEmpty()) {
                                    copied.add(topic.name());
                                } else {
                                    problems.add(SyncProblem.newBuilder()
                                            .setTopic(topic.name())
                                            .setText(topic.problem())
                                            .build());
                                }
                            }
                            return (hasAuthorizer ? acls.run(link.id(), copied) : completedFuture(Done.OK))
                                    .thenCombine(
                                            groupSync.run(link, outcome.value().metadata()), (ofAcls, ofGroups) -> {
                                                note(problems, "ACLs are not copied. ", ofAcls);
                                                note(problems, "Not all groups' offsets are copied. ", ofGroups);
                                                return problems;
                                            });
                        },
                        context.loop());
    }

    private static void note(List<SyncProblem> problems, String effect, Outcome<?> outcome) {
        if (!outcome.isOk()) {
            problems.add(
                    SyncProblem.newBuilder().setText(effect + outcome.message()).build());
        }
    }

    private void releaseAbandoned(ClusterImage image) {
        long nowMs = context.loop().nowMs();
        List<LinkedTopic> held = image.links().topics().values().stream()
                .filter(LinkedTopic::holdsWrites)
                .toList();
        heldSinceMs.keySet().retainAll(Set.copyOf(held));
        var releases = new TreeMap<Long, ChangeLink.HeldTopics.Builder>();
        for (LinkedTopic topic : held) {
            if (nowMs - heldSinceMs.computeIfAbsent(topic, first -> nowMs) >= ABANDONED_MS) {
                heldSinceMs.remove(topic);
                releases.computeIfAbsent(topic.linkId(), id -> ChangeLink.HeldTopics.newBuilder())
                        .addTopics(
                                LinkReports.heldTopic(requireNonNull(image.topic(topic.topicId())), topic.attempt()));
            }
        }
        releases.forEach((linkId, release) -> context.follow(
                context.change(linkId, ChangeLink.newBuilder().setRelease(release), RELEASE_TIMEOUT_MS),
                outcome -> LOG.warn(
                        "Releasing the writes to {} topic(s), whose promotion was abandoned: {}",
                        release.getTopicsCount(),
                        outcome.error())));
    }
}
