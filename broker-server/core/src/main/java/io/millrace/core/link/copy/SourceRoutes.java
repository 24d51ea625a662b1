package io.millrace.core.link.copy;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourceMetadata;
import io.millrace.core.link.source.SourcePartition;
import io.millrace.metadata.image.Topic;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** Where one shard's partitions of a link have their leaders at the source. Use it only on that shard. */
final class SourceRoutes {
    private static final long MIN_REFRESH_MS = 100;

    /** Routes are refreshed without an error too, since a deposed leader that is cut off goes on answering. */
    private static final long MIN_AGE_MS = 2000;

    private static final long MAX_AGE_MS = 30_000;

    /** Keeps the refreshes to a twentieth of the time, however many topics there are. */
    private static final int PAUSE_FACTOR = 20;

    private final ShardLink link;
    private final LinkContext context;
    private final DeadlineTimer timer;
    private final Map<TopicPartition, SourcePartition> newest = new HashMap<>();
    private Outcome<SourceMetadata> metadata = notAskedYet();
    private Set<String> topics = Set.of();
    private Set<String> askedTopics = Set.of();
    private boolean isRefreshing;
    private long notBeforeMs;

    SourceRoutes(ShardLink link, LinkContext context) {
        this.link = link;
        this.context = context;
        this.timer = new DeadlineTimer(context.loop(), this::ask);
    }

    void setTopics(Set<String> names) {
        if (!names.equals(topics)) {
            topics = names;
            newest.keySet().removeIf(name -> !names.contains(name.topic()));
            refresh();
        }
    }

    Outcome<SourcePartition> of(TopicPartition name, UUID sourceTopicId) {
        if (!askedTopics.contains(name.topic())) {
            return notAskedYet();
        }
        // The broker that answered may be behind the one that was asked before.
        return metadata.flatMap(known -> known.route(name, sourceTopicId))
                .map(route -> requireNonNull(newest.merge(
                        name,
                        route,
                        (old, latest) ->
                                old.topicId().equals(latest.topicId()) && old.leaderEpoch() > latest.leaderEpoch()
                                        ? old
                                        : latest)));
    }

    Outcome<Done> checkPartitionCount(Topic topic) {
        return metadata.flatMap(known -> known.checkPartitionCount(topic.name(), topic.partitionCount()));
    }

    /** Call it when a route has failed. */
    void refresh() {
        if (!isRefreshing) {
            timer.checkWithin(notBeforeMs - context.loop().nowMs());
        }
    }

    void close() {
        timer.close();
    }

    private void ask() {
        Set<String> asked = topics;
        long startMs = context.loop().nowMs();
        isRefreshing = true;
        context.follow(link.client().metadata(asked), outcome -> {
            long nowMs = context.loop().nowMs();
            isRefreshing = false;
            // The leaders that are known may still answer, and otherwise they give their own reasons.
            if (outcome.isOk() || !metadata.isOk() || !askedTopics.containsAll(asked)) {
                metadata = outcome;
                askedTopics = asked;
            }
            long pauseMs = PAUSE_FACTOR * (nowMs - startMs);
            notBeforeMs = nowMs + Math.max(MIN_REFRESH_MS, Math.min(MIN_AGE_MS, pauseMs));
            timer.set(asked.equals(topics) ? Math.max(MIN_AGE_MS, Math.min(MAX_AGE_MS, pauseMs)) : 0);
            link.wake();
        });
    }

    private static <T> Outcome<T> notAskedYet() {
        return Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, "The source has not answered yet.");
    }
}
