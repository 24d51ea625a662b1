package io.millrace.core.groups.consumer;

import io.millrace.common.Invariants;
import io.millrace.core.coordinator.ProtoValues;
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
 * The partitions that one member of a consumer group holds, and their reconciliation with its target (KIP-848). The
 * member revokes partitions before it enters the group epoch, and gets a partition only once its last owner has
 * released it.
 */
final class CurrentAssignment {
    /** A partition has an entry in the target, in {@code held} and in {@link PartitionOwners}. */
    static final int HEAP_BYTES_PER_PARTITION = 220;

    /** Each held partition, with the member epoch since which the member has held it. */
    private final Map<PartitionId, Integer> held = new LinkedHashMap<>();

    /** Held partitions that the member was told to revoke. */
    private Set<PartitionId> revoking = Set.of();

    private Set<PartitionId> target = Set.of();
    private int epoch;
    private int previousEpoch = -1;

    static CurrentAssignment of(StoredConsumer stored) {
        var assignment = new CurrentAssignment();
        for (StoredConsumer.Holding each : stored.getHeldList()) {
            ProtoValues.partitions(each.getPartitionsList())
                    .forEach(id -> assignment.held.put(id, each.getSinceEpoch()));
        }
        assignment.revoking = ProtoValues.partitions(stored.getRevokingList());
        assignment.target = ProtoValues.partitions(stored.getTargetList());
        assignment.epoch = stored.getEpoch();
        assignment.previousEpoch = stored.getPreviousEpoch();
        return assignment;
    }

    static CurrentAssignment stable(int epoch, Set<PartitionId> partitions) {
        var assignment = new CurrentAssignment();
        partitions.forEach(id -> assignment.held.put(id, epoch));
        assignment.target = partitions;
        assignment.epoch = epoch;
        return assignment;
    }

    StoredConsumer.Builder toProto() {
        var stored = StoredConsumer.newBuilder()
                .setEpoch(epoch)
                .setPreviousEpoch(previousEpoch)
                .addAllRevoking(ProtoValues.byTopic(revoking))
                .addAllTarget(ProtoValues.byTopic(target));
        held.keySet().stream()
                .collect(Collectors.groupingBy(id -> held.getOrDefault(id, 0), TreeMap::new, Collectors.toList()))
                .forEach((since, ids) -> stored.addHeld(StoredConsumer.Holding.newBuilder()
                        .setSinceEpoch(since)
                        .addAllPartitions(ProtoValues.byTopic(ids))));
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

    void setTarget(Set<PartitionId> newTarget) {
        target = newTarget;
    }

    boolean isRevoking() {
        return !revoking.isEmpty();
    }

    boolean isStableIn(int groupEpoch) {
        return epoch == groupEpoch && !isRevoking() && held.keySet().equals(target);
    }

    /** Whether the member could get nearer to its target at once, without waiting for another member. */
    boolean canReconcile(int groupEpoch, PartitionOwners owners) {
        return epoch != groupEpoch || isRevoking() || !owners.areAllOwned(target);
    }

    /** The previous epoch is accepted too, if the member has only missed the response that bumped it. */
    boolean accepts(int claimedEpoch, @Nullable Set<PartitionId> owned) {
        return claimedEpoch == epoch
                || (epoch > 0 && claimedEpoch == previousEpoch && owned != null && held().containsAll(owned));
    }

    /** A commit with an older member epoch is accepted for partitions that the member has held since that epoch. */
    boolean mayCommit(int claimedEpoch, Collection<PartitionId> partitions) {
        return claimedEpoch == epoch
                || (claimedEpoch < epoch
                        && partitions.stream().allMatch(id -> held.getOrDefault(id, epoch) <= claimedEpoch));
    }

    /**
     * Takes one step towards the target. Returns whether anything changed.
     *
     * @param owned the partitions that the member reports as owned; null if it does not say
     */
    boolean reconcile(int groupEpoch, @Nullable Set<PartitionId> owned, PartitionOwners owners) {
        // A new member is in epoch 0, whatever generation its group was upgraded from.
        Invariants.check(
                epoch <= Math.max(groupEpoch, 0),
                () -> "member epoch " + epoch + " would fall to group epoch " + groupEpoch);
        if (isStableIn(groupEpoch) || (isRevoking() && !hasRevoked(owned))) {
            return false;
        }
        boolean changed = release(owners);
        revoking = held().stream().filter(id -> !target.contains(id)).collect(Collectors.toSet());
        if (isRevoking() && !hasRevoked(owned)) {
            return true;
        }
        changed |= release(owners);
        if (epoch != groupEpoch) {
            previousEpoch = epoch;
            epoch = groupEpoch;
            changed = true;
        }
        for (PartitionId id : target) {
            if (owners.tryClaim(id, this)) {
                held.put(id, epoch);
                changed = true;
            }
        }
        return changed;
    }

    /** Registers the member as the owner of what it holds. Drops the partitions that have an owner, and returns false if any do. */
    boolean claimHeld(PartitionOwners owners) {
        boolean lostAny = held.keySet().removeIf(id -> !owners.tryClaim(id, this));
        if (!held.keySet().containsAll(revoking)) {
            revoking = revoking.stream().filter(held::containsKey).collect(Collectors.toSet());
        }
        return !lostAny;
    }

    /** The reverse of {@link #claimHeld}. A static member's next incarnation can claim the same partitions again. */
    void releaseHeld(PartitionOwners owners) {
        held.keySet().forEach(id -> owners.release(id, this));
    }

    /** For a static member that will come back: it keeps all that it was not asked to revoke. */
    void leaveTemporarily(PartitionOwners owners) {
        release(owners);
        previousEpoch = -1;
        epoch = ConsumerHeartbeat.STATIC_LEAVING;
    }

    private boolean hasRevoked(@Nullable Set<PartitionId> owned) {
        return owned != null && Collections.disjoint(owned, revoking);
    }

    private boolean release(PartitionOwners owners) {
        boolean released = isRevoking();
        revoking.forEach(held::remove);
        revoking.forEach(id -> owners.release(id, this));
        revoking = Set.of();
        return released;
    }
}
