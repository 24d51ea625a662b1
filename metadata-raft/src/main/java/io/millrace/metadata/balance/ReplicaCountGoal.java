package io.millrace.metadata.balance;

import io.millrace.metadata.image.PartitionReassignment;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Spreads each partition over racks, and then rebalances replica counts. A replica goes straight from a broker with
 * many to one with few, and only if their counts differ by two or more, so none is reassigned twice and planning
 * terminates.
 */
final class ReplicaCountGoal {
    private final PlanBuilder builder;
    private final ClusterModel model;
    private final TopicSurplus surplus;

    /** Pairs of source and destination between which no replica can be reassigned. */
    private final Set<List<BrokerModel>> blocked = new HashSet<>();

    ReplicaCountGoal(PlanBuilder builder) {
        this.builder = builder;
        this.model = builder.model;
        this.surplus = new TopicSurplus(model);
    }

    void spreadOverRacks() {
        int[] racks = model.usableBrokers.stream()
                .mapToInt(broker -> broker.rack)
                .distinct()
                .toArray();
        for (PartitionModel partition : racks.length > 1 ? model.partitions : List.<PartitionModel>of()) {
            if (partition.movable && isCrowded(partition, racks)) {
                BrokerModel from = Collections.max(
                        partition.replicas,
                        Comparator.comparingInt((BrokerModel broker) -> partition.replicasInRackOf(broker, broker))
                                .thenComparing(BrokerModel.BY_REPLICAS));
                BrokerModel to = model.bestBrokerFor(partition, from);
                if (to != null && partition.replicasInRackOf(to, from) < partition.replicasInRackOf(from, from)) {
                    if (!builder.mayCopy()) {
                        return;
                    }
                    builder.reassign(partition, partition.replacing(from, to), PartitionReassignment.Cause.RACKS);
                }
            }
        }
    }

    void rebalance() {
        for (boolean reassigned = true; reassigned; ) {
            reassigned = reassignOne();
        }
    }

    /** Whether one rack has at least two more of the partition's replicas than another. */
    private static boolean isCrowded(PartitionModel partition, int[] racks) {
        int most = 0;
        int fewest = Integer.MAX_VALUE;
        for (int rack : racks) {
            int count = 0;
            for (BrokerModel broker : partition.replicas) {
                count += broker.rack == rack ? 1 : 0;
            }
            most = Math.max(most, count);
            fewest = Math.min(fewest, count);
        }
        return most - fewest > 1;
    }

    private boolean reassignOne() {
        List<BrokerModel> emptiestFirst =
                model.usableBrokers.stream().sorted(BrokerModel.BY_REPLICAS).toList();
        for (BrokerModel to : emptiestFirst) {
            for (int rank = emptiestFirst.size() - 1; emptiestFirst.get(rank).replicas - to.replicas > 1; rank--) {
                BrokerModel from = emptiestFirst.get(rank);
                PartitionModel partition = blocked.contains(List.of(from, to)) ? null : pick(from, to);
                if (partition != null) {
                    boolean allowed = builder.mayCopy();
                    if (allowed) {
                        builder.reassign(
                                partition, partition.replacing(from, to), PartitionReassignment.Cause.REPLICA_COUNTS);
                    }
                    return allowed;
                }
                blocked.add(List.of(from, to));
            }
        }
        return false;
    }

    private @Nullable PartitionModel pick(BrokerModel from, BrokerModel to) {
        PartitionModel fitting = null;
        for (PartitionModel partition : from.movable) {
            if (partition.canRelocate(from, to)) {
                fitting = partition;
                if (to.hasRoomFor(partition)) {
                    return surplus.pick(
                            from,
                            to,
                            (each, broker) -> true,
                            each -> each.canRelocate(from, to) && to.hasRoomFor(each),
                            each -> each.bytes);
                }
            }
        }
        if (fitting != null) {
            builder.block(fitting, "Broker " + to.id + " is given no more replicas: its disk is too full");
        }
        return null;
    }
}
