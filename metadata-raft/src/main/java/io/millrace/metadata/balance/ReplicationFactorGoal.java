package io.millrace.metadata.balance;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.Topic;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Changes the replication factor of partitions. */
final class ReplicationFactorGoal {
    private ReplicationFactorGoal() {}

    /** Returns false, and changes nothing, if too few brokers are usable or have disk space. */
    static boolean resize(
            PlanBuilder builder, PartitionModel partition, int factor, PartitionReassignment.Cause cause) {
        long candidates = builder.model.usableBrokers.stream()
                .filter(broker -> !partition.replicas.contains(broker) && broker.hasRoomFor(partition))
                .count();
        if (partition.replicas.size() + candidates < factor) {
            return false;
        }
        while (partition.replicas.size() < factor) {
            BrokerModel added = requireNonNull(builder.model.bestBrokerFor(partition, null));
            builder.reassign(
                    partition,
                    Stream.concat(partition.replicas.stream(), Stream.of(added)).toList(),
                    cause);
        }
        while (partition.replicas.size() > factor) {
            BrokerModel dropped = Collections.max(partition.replicas, removalOrder(partition));
            builder.reassign(
                    partition,
                    partition.replicas.stream()
                            .filter(broker -> broker != dropped)
                            .toList(),
                    cause);
        }
        return true;
    }

    /** The replication factor of each internal topic. Where brokers' settings differ, the highest holds. */
    static Map<String, Integer> internalFactors(ClusterLoad load) {
        var factors = new TreeMap<String, Integer>();
        load.reports()
                .values()
                .forEach(report -> report.getInternalFactorsMap()
                        .forEach((name, factor) -> factors.merge(name, factor, Math::max)));
        return factors;
    }

    /** An internal topic is created with no more replicas than there are brokers, and grows as brokers join. */
    static void growInternalTopics(PlanBuilder builder, ClusterImage image, ClusterLoad load) {
        internalFactors(load).forEach((name, wanted) -> {
            Topic topic = image.topic(name);
            int factor = Math.min(wanted, builder.model.usableBrokers.size());
            for (PartitionModel partition :
                    topic == null ? List.<PartitionModel>of() : builder.model.partitionsOf(topic)) {
                if (partition.movable
                        && partition.replicas.size() < factor
                        && !resize(builder, partition, factor, PartitionReassignment.Cause.FACTOR)) {
                    builder.block(
                            partition,
                            "An internal topic cannot grow to " + factor + " replicas: the disks are too full");
                }
            }
        });
    }

    /** The greatest is removed first: replicas with the fewest records, and the leader only for the rack spread. */
    private static Comparator<BrokerModel> removalOrder(PartitionModel partition) {
        Partition state = partition.state;
        return Comparator.comparing(
                        (BrokerModel broker) -> !state.lastKnownElr().contains(broker.id))
                .thenComparing(broker ->
                        !state.isr().contains(broker.id) && !state.elr().contains(broker.id))
                .thenComparing(broker -> !state.isr().contains(broker.id))
                .thenComparing(broker -> broker.draining)
                .thenComparingInt(broker -> partition.replicasInRackOf(broker, broker))
                .thenComparing(broker -> broker != partition.leader())
                .thenComparing(BrokerModel.BY_REPLICAS);
    }
}
