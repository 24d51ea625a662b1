package io.millrace.core.groups.assignors;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.PartitionId;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The partitions that an assignor has given one member so far. */
final class MemberAssignment {
    static final Comparator<MemberAssignment> SMALLEST_FIRST =
            Comparator.comparingInt(MemberAssignment::size).thenComparingInt(MemberAssignment::rank);

    private final int rank;
    private final MemberSubscription subscription;

    /** Has a key for each subscribed topic. */
    private final Map<UUID, Deque<PartitionId>> byTopic = new LinkedHashMap<>();

    private int size;

    MemberAssignment(int rank, MemberSubscription subscription) {
        this.rank = rank;
        this.subscription = subscription;
        subscription.topics().forEach(topic -> byTopic.put(topic.id(), new ArrayDeque<>(1)));
    }

    int rank() {
        return rank;
    }

    MemberSubscription subscription() {
        return subscription;
    }

    int size() {
        return size;
    }

    boolean subscribesTo(UUID topicId) {
        return byTopic.containsKey(topicId);
    }

    void add(PartitionId partition) {
        requireNonNull(byTopic.get(partition.topicId())).add(partition);
        size++;
    }

    /** Of the topics from which this member could give the other a partition, the one that is spread least evenly. */
    @Nullable
    UUID topicToMove(MemberAssignment other) {
        UUID best = null;
        int widestLead = Integer.MIN_VALUE;
        for (Map.Entry<UUID, Deque<PartitionId>> own : byTopic.entrySet()) {
            Deque<PartitionId> theirs = other.byTopic.get(own.getKey());
            if (theirs != null && !own.getValue().isEmpty() && own.getValue().size() - theirs.size() > widestLead) {
                best = own.getKey();
                widestLead = own.getValue().size() - theirs.size();
            }
        }
        return best;
    }

    /** Removes the topic's partition that was added last. */
    PartitionId take(UUID topicId) {
        size--;
        return requireNonNull(byTopic.get(topicId)).removeLast();
    }

    Set<PartitionId> partitions() {
        var partitions = new LinkedHashSet<PartitionId>();
        byTopic.values().forEach(partitions::addAll);
        return Collections.unmodifiableSet(partitions);
    }
}
