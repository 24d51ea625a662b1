package io.millrace.core.groups;

import io.millrace.core.coordinator.Stored;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.metadata.image.PartitionId;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that one member of the consumer protocol has, on their way to its target. It gives partitions up
 * before it enters the group's epoch, and takes one only once its last holder has given it up.
 */
final class Holdings {
    /** A partition is in the target, among those held, and among those that the group has given out. */
    static final int HEAP_BYTES_PER_PARTITION = 220;

    /** Each with the member epoch from which it has had it. */
    private final Map<PartitionId, Integer> held = new LinkedHashMap<>();

    /** Held still, but no longer assigned. */
    private Set<PartitionId> revoking = Set.of();

    private Set<PartitionId> target = Set.of();
    private int epoch;
    private int previousEpoch = -1;

    static Holdings of(StoredConsumer stored) {
        var holdings = new Holdings();
        for (StoredConsumer.Holding each : stored.getHeldList()) {
            Stored.partitions(each.getPartitionsList()).forEach(id -> holdings.held.put(id, each.getSinceEpoch()));
        }
        holdings.revoking = Stored.partitions(stored.getRevokingList());
        holdings.target = Stored.partitions(stored.getTargetList());
        holdings.epoch = stored.getEpoch();
        holdings.previousEpoch = stored.getPreviousEpoch();
        return holdings;
    }

    static Holdings settled(int epoch, Set<PartitionId> partitions) {
        var holdings = new Holdings();
        partitions.forEach(id -> holdings.held.put(id, epoch));
        holdings.target = partitions;
        holdings.epoch = epoch;
        return holdings;
    }

    StoredConsumer.Builder toProto() {
        var stored = StoredConsumer.newBuilder()
                .setEpoch(epoch)
                .setPreviousEpoch(previousEpoch)
                .addAllRevoking(Stored.byTopic(revoking))
                .addAllTarget(Stored.byTopic(target));
        held.keySet().stream()
                .collect(Collectors.groupingBy(id -> held.getOrDefault(id, 0), TreeMap::new, Collectors.toList()))
                .forEach((since, ids) -> stored.addHeld(StoredConsumer.Holding.newBuilder()
                        .setSinceEpoch(since)
                        .addAllPartitions(Stored.byTopic(ids))));
        return stored;
    }

    int epoch() {
        return epoch;
    }

    Set<PartitionId> held() {
        return held.keySet();
    }

    Set<PartitionId> assigned() {
        var assigned = new LinkedHashSet<>(held.keySet());
        assigned.removeAll(revoking);
        return Collections.unmodifiableSet(assigned);
    }

    Set<PartitionId> target() {
        return target;
    }

    void aimAt(Set<PartitionId> newTarget) {
        target = newTarget;
    }

    boolean isRevoking() {
        return !revoking.isEmpty();
    }

    boolean isSettledIn(int groupEpoch) {
        return epoch == groupEpoch && !isRevoking() && held.keySet().equals(target);
    }

    /** Whether it could get nearer to its target now, rather than having to wait for another member. */
    boolean canAdvance(int groupEpoch, Set<PartitionId> taken) {
        return epoch != groupEpoch || isRevoking() || !taken.containsAll(target);
    }

    /** The epoch before is good if the member only missed the answer that ended it. */
    boolean accepts(int claimedEpoch, @Nullable Set<PartitionId> owned) {
        return claimedEpoch == epoch
                || (epoch > 0 && claimedEpoch == previousEpoch && owned != null && held().containsAll(owned));
    }

    /** A commit that crossed a change of epoch is good for the partitions that stayed. */
    boolean mayCommit(int claimedEpoch, Collection<PartitionId> partitions) {
        return claimedEpoch == epoch
                || (claimedEpoch < epoch
                        && partitions.stream().allMatch(id -> held.getOrDefault(id, epoch) <= claimedEpoch));
    }

    /**
     * Takes the next step. Returns whether anything changed.
     *
     * @param owned what the member says that it reads, if it says
     * @param taken what all members hold
     */
    boolean advance(int groupEpoch, @Nullable Set<PartitionId> owned, Set<PartitionId> taken) {
        if (isSettledIn(groupEpoch) || (isRevoking() && !hasLetGo(owned))) {
            return false;
        }
        boolean changed = release(taken);
        revoking = held().stream().filter(id -> !target.contains(id)).collect(Collectors.toSet());
        if (isRevoking() && !hasLetGo(owned)) {
            return true;
        }
        changed |= release(taken);
        if (epoch != groupEpoch) {
            previousEpoch = epoch;
            epoch = groupEpoch;
            changed = true;
        }
        for (PartitionId id : target) {
            if (taken.add(id)) {
                held.put(id, epoch);
                changed = true;
            }
        }
        return changed;
    }

    void goAway(Set<PartitionId> taken) {
        release(taken);
        previousEpoch = -1;
        epoch = ConsumerHeartbeat.AWAY;
    }

    private boolean hasLetGo(@Nullable Set<PartitionId> owned) {
        return owned != null && Collections.disjoint(owned, revoking);
    }

    private boolean release(Set<PartitionId> taken) {
        boolean released = isRevoking();
        revoking.forEach(held::remove);
        revoking.forEach(taken::remove);
        revoking = Set.of();
        return released;
    }
}
