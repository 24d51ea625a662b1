package io.millrace.client.consumer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.TopicLeaders;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A consumer's assigned partitions, with their positions and fetch state. Belongs to the polling thread. */
final class SubscriptionState {
    private final ClusterClient link;
    private final Map<TopicPartition, AssignedPartition> all = new HashMap<>();
    private final Set<AssignedPartition> missingPositions = new LinkedHashSet<>();

    /** The partitions that have a completed fetch and are not paused, in the order in which they are read. */
    private final Set<AssignedPartition> readable = new LinkedHashSet<>();

    private final Map<AssignedPartition, MillraceException> pendingErrors = new LinkedHashMap<>();
    private boolean needsRouting;

    SubscriptionState(ClusterClient link) {
        this.link = link;
    }

    Collection<AssignedPartition> all() {
        return all.values();
    }

    Set<TopicPartition> partitions() {
        return Collections.unmodifiableSet(new TreeSet<>(all.keySet()));
    }

    List<AssignedPartition> missingPositions() {
        return List.copyOf(missingPositions);
    }

    boolean hasAllPositions() {
        return missingPositions.isEmpty();
    }

    @Nullable
    AssignedPartition firstReadable() {
        return readable.isEmpty() ? null : readable.iterator().next();
    }

    @Nullable
    AssignedPartition find(TopicPartition partition) {
        return all.get(partition);
    }

    AssignedPartition get(TopicPartition partition) {
        AssignedPartition assigned = all.get(partition);
        if (assigned == null) {
            throw new IllegalStateException(partition + " is not assigned to this consumer");
        }
        return assigned;
    }

    /** The values are the topic ids of a group's assignment, or empty for a manual one. */
    void add(Map<TopicPartition, String> partitions) {
        partitions.forEach((partition, topicId) -> {
            var assigned = new AssignedPartition(partition, topicId);
            all.put(partition, assigned);
            seek(assigned, ResetStrategy.Fixed.COMMITTED);
        });
        link.watch(topicsOf(partitions.keySet()));
    }

    void remove(Set<TopicPartition> partitions) {
        for (TopicPartition partition : partitions) {
            AssignedPartition assigned = requireNonNull(all.remove(partition));
            missingPositions.remove(assigned);
            rewind(assigned);
        }
        Set<String> unread = topicsOf(partitions);
        unread.removeAll(topicsOf(all.keySet()));
        link.unwatch(unread);
    }

    void seek(AssignedPartition assigned, ResetStrategy resetStrategy) {
        rewind(assigned);
        assigned.resetStrategy = resetStrategy;
        assigned.lookup = null;
        missingPositions.add(assigned);
    }

    void seek(AssignedPartition assigned, OffsetAndMetadata position) {
        rewind(assigned);
        assigned.resetStrategy = null;
        assigned.lookup = null;
        assigned.offset = position.offset();
        assigned.lastEpoch = position.leaderEpoch();
        missingPositions.remove(assigned);
    }

    /** Forgets what has been fetched beyond the position. */
    void rewind(AssignedPartition assigned) {
        finishCompletedFetch(assigned);
        detach(assigned);
        pendingErrors.remove(assigned);
    }

    /** Has a poll throw the failure once. The operation is retried, and fails again unless the application seeks. */
    void fail(AssignedPartition assigned, MillraceException failure) {
        pendingErrors.put(assigned, failure);
    }

    void throwFirstError() {
        if (!pendingErrors.isEmpty()) {
            pendingErrors.keySet().stream()
                    .filter(assigned -> !assigned.isPaused)
                    .findFirst()
                    .ifPresent(this::throwErrorOf);
        }
    }

    void throwErrorOf(AssignedPartition assigned) {
        MillraceException failure = pendingErrors.remove(assigned);
        if (failure != null) {
            throw failure;
        }
    }

    /** Takes the partition off its fetch stream; data that the stream still brings for it is ignored. */
    void detach(AssignedPartition assigned) {
        assigned.fetchStream = null;
        needsRouting = true;
    }

    void addCompletedFetch(AssignedPartition assigned, CompletedFetch completedFetch) {
        assigned.completedFetch = completedFetch;
        if (!assigned.isPaused) {
            readable.add(assigned);
        }
    }

    void finishCompletedFetch(AssignedPartition assigned) {
        assigned.dropCompletedFetch();
        readable.remove(assigned);
    }

    void setPaused(AssignedPartition assigned, boolean isPaused) {
        assigned.isPaused = isPaused;
        needsRouting |= !isPaused && assigned.fetchStream == null;
        if (isPaused) {
            readable.remove(assigned);
        } else if (assigned.completedFetch != null) {
            readable.add(assigned);
        }
    }

    /** Whether any partition has left its stream, or needs one, since the last call. */
    boolean takeRoutingChange() {
        boolean had = needsRouting;
        needsRouting = false;
        return had;
    }

    /** The positions to commit. Omits deleted topics, whose offsets would be wrong for a new topic of the same name. */
    Map<TopicPartition, OffsetAndMetadata> positions() {
        Map<String, TopicLeaders> topics = link.metadata().topics();
        var positions = new HashMap<TopicPartition, OffsetAndMetadata>();
        for (AssignedPartition assigned : all.values()) {
            TopicLeaders topic = topics.get(assigned.partition.topic());
            boolean isGone =
                    topic != null && !assigned.topicId.isEmpty() && !assigned.topicId.equals(topic.getTopicId());
            if (assigned.resetStrategy == null && !isGone) {
                positions.put(assigned.partition, assigned.position());
            }
        }
        return positions;
    }

    private static Set<String> topicsOf(Set<TopicPartition> partitions) {
        return partitions.stream().map(TopicPartition::topic).collect(Collectors.toCollection(HashSet::new));
    }
}
