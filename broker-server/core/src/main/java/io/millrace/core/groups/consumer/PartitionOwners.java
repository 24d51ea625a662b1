package io.millrace.core.groups.consumer;

import io.millrace.common.Invariants;
import io.millrace.metadata.image.PartitionId;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Which member of a consumer group holds each partition. Invariant: a partition has at most one owner. */
final class PartitionOwners {
    private final Map<PartitionId, CurrentAssignment> owners = new HashMap<>();

    /** Returns false if the partition has an owner already. */
    boolean tryClaim(PartitionId partition, CurrentAssignment owner) {
        return owners.putIfAbsent(partition, owner) == null;
    }

    void release(PartitionId partition, CurrentAssignment owner) {
        Invariants.check(
                owners.remove(partition, owner), () -> partition + " is released by a member that does not own it");
    }

    boolean areAllOwned(Set<PartitionId> partitions) {
        return owners.keySet().containsAll(partitions);
    }
}
