package io.millrace.http.console;

import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.List;

/** A partition's replicas, leader and health. */
record PartitionPlacement(
        String topic,
        int partition,
        Health health,
        int leader,
        List<Integer> replicas,
        List<Integer> isr,
        List<Integer> adding,
        List<Integer> removing) {

    /** In order from best to worst. */
    enum Health {
        HEALTHY,
        UNDER_REPLICATED,
        UNDER_MIN_ISR,
        OFFLINE,
        /** This broker's image may be out of date. */
        UNKNOWN;

        static Health of(Partition partition, boolean isStale) {
            if (isStale) {
                return UNKNOWN;
            }
            if (!partition.hasLeader()) {
                return OFFLINE;
            }
            if (partition.isUnderMinIsr()) {
                return UNDER_MIN_ISR;
            }
            return partition.isUnderReplicated() ? UNDER_REPLICATED : HEALTHY;
        }
    }

    static PartitionPlacement of(Topic topic, int index, boolean isStale) {
        Partition partition = topic.partitions().get(index);
        return new PartitionPlacement(
                topic.name(),
                index,
                Health.of(partition, isStale),
                partition.leader(),
                partition.replicas(),
                partition.isr(),
                partition.adding(),
                partition.removing());
    }
}
