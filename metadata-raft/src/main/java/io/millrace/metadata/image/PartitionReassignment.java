package io.millrace.metadata.image;

import java.util.List;

/**
 * A reassignment in progress (KIP-455). Until it completes, the partition has the replicas of both lists.
 *
 * @param origin the replicas that cancelling goes back to
 */
public record PartitionReassignment(List<Integer> origin, List<Integer> target, Cause cause) {
    public enum Cause {
        HAND("reassigned by hand"),
        UNDO("cancelled"),
        FACTOR("replication factor"),
        DRAIN("drain"),
        REPAIR("repair"),
        RACKS("spread over racks"),
        REPLICA_COUNTS("even out replicas"),
        LEADER_COUNTS("even out leaders"),
        TRAFFIC("overloaded broker"),
        DISK("disk nearly full");

        private final String description;

        Cause(String description) {
            this.description = description;
        }

        public String description() {
            return description;
        }

        /** Whether the balancer started the reassignment on its own, and so may cancel it. */
        public boolean isAutomatic() {
            return this != HAND && this != UNDO && this != FACTOR;
        }
    }
}
