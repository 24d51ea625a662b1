package io.millrace.http.console;

import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.List;

/** Where a partition's replicas are, and how it is doing. */
record Placement(
        String topic,
        int partition,
        Health health,
        int leader,
        List<Integer> replicas,
        List<Integer> isr,
        List<Integer> adding,
        List<Integer> removing) {

    /** The worst comes last. */
    enum Health {
        HEALTHY,
        UNDER_REPLICATED,
        UNDER_MIN_ISR,
        OFFLINE;

        static Health of(Partition partition) {
            if (!partition.hasLeader()) {
                return OFFLINE;
            }
            if (partition.isUnderMinIsr()) {
                return UNDER_MIN_ISR;
            }
            return partition.isUnderReplicated() ? UNDER_REPLICATED : HEALTHY;
        }
    }

    static Placement of(Topic topic, int index) {
        Partition partition = topic.partitions().get(index);
        return new Placement(
                topic.name(),
                index,
                Health.of(partition),
                partition.leader(),
                partition.replicas(),
                partition.isr(),
                partition.adding(),
                partition.removing());
    }
}
