package io.millrace.metadata.balance;

import io.millrace.metadata.image.PartitionReassignment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.ToLongBiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Relieves brokers that carry too much traffic, of leaders if possible and otherwise of replicas. A busy partition is
 * swapped for a quiet one, so the counts stay as they are and the count goals have nothing to undo. No swap leaves the
 * destination busier than the source, unless the destination stays well short of being hot.
 */
final class TrafficGoal {
    // Both are multiples of the mean traffic of a broker.
    private static final double HOT = 1.3;
    private static final double RELIEVED = 1.15;

    /** A swap that gains less than this share of a broker's traffic is within the noise. */
    private static final double LEAST_GAIN = 0.002;

    /** For one broker in one plan. The broker is overloaded, so it should not serve many copies at once. */
    private static final int MAX_REPLICA_SWAPS = 32;

    /** {@code quiet} is null if giving nothing back leaves the counts no less balanced. */
    private record Swap(
            BrokerModel destination,
            PartitionModel busy,
            @Nullable PartitionModel quiet,
            long gain) {}

    private final PlanBuilder builder;
    private final List<BrokerModel> usableBrokers;
    private final BalanceSettings settings;
    private final double mean;

    TrafficGoal(PlanBuilder builder, BalanceSettings settings) {
        this.builder = builder;
        this.usableBrokers = builder.model.usableBrokers;
        this.settings = settings;
        this.mean = usableBrokers.stream()
                .mapToLong(broker -> broker.traffic)
                .average()
                .orElse(0);
    }

    Set<Integer> hot() {
        return usableBrokers.stream()
                .filter(this::isHot)
                .map(broker -> broker.id)
                .collect(Collectors.toUnmodifiableSet());
    }

    void relieve(Set<Integer> overloaded) {
        for (BrokerModel broker : usableBrokers) {
            if (overloaded.contains(broker.id) && isHot(broker)) {
                shed(broker);
            }
        }
    }

    private void shed(BrokerModel broker) {
        int before = builder.changes();
        if (settings.movesLeaders()) {
            shedLeaders(broker);
        }
        if (builder.changes() == before) {
            shedReplicas(broker);
        }
        if (builder.changes() == before && !builder.isPartial()) {
            builder.note(
                    "Broker " + broker.id + " stays overloaded, and no swap of partitions would spread its traffic.");
        }
    }

    private boolean isHot(BrokerModel broker) {
        return broker.traffic > HOT * mean && broker.traffic > settings.overloadFloorRate();
    }

    private void shedLeaders(BrokerModel source) {
        var shared = new HashMap<BrokerModel, List<PartitionModel>>();
        source.movable.forEach(partition -> partition.replicas.forEach(broker ->
                shared.computeIfAbsent(broker, key -> new ArrayList<>()).add(partition)));
        var candidates = new ArrayList<>(usableBrokers);
        while (source.traffic > RELIEVED * mean) {
            Swap swap = best(
                    candidates,
                    destination -> leaderSwap(source, destination, shared.getOrDefault(destination, List.of())));
            if (swap == null || !builder.mayReorder()) {
                break;
            }
            builder.reassign(swap.busy(), swap.busy().ledBy(swap.destination()), PartitionReassignment.Cause.TRAFFIC);
            if (swap.quiet() != null) {
                builder.reassign(swap.quiet(), swap.quiet().ledBy(source), PartitionReassignment.Cause.TRAFFIC);
            }
        }
    }

    private void shedReplicas(BrokerModel source) {
        var candidates = new ArrayList<>(usableBrokers);
        for (int made = 0; made < MAX_REPLICA_SWAPS && source.traffic > RELIEVED * mean; made++) {
            Swap swap = best(
                    candidates,
                    destination -> Stream.of(false, true)
                            .map(leads -> replicaSwap(source, destination, leads))
                            .filter(Objects::nonNull)
                            .max(Comparator.comparingLong(Swap::gain))
                            .orElse(null));
            if (swap == null || !builder.mayCopy()) {
                return;
            }
            builder.reassign(
                    swap.busy(),
                    swap.busy().replacing(source, swap.destination()),
                    PartitionReassignment.Cause.TRAFFIC);
            if (swap.quiet() != null) {
                builder.reassign(
                        swap.quiet(),
                        swap.quiet().replacing(swap.destination(), source),
                        PartitionReassignment.Cause.TRAFFIC);
            }
        }
    }

    /** A swap with the least loaded broker that allows one. Brokers that allow none are removed from the list. */
    private static @Nullable Swap best(List<BrokerModel> candidates, Function<BrokerModel, @Nullable Swap> swapWith) {
        candidates.sort(BrokerModel.BY_TRAFFIC);
        for (; !candidates.isEmpty(); candidates.remove(0)) {
            Swap swap = swapWith.apply(candidates.get(0));
            if (swap != null) {
                return swap;
            }
        }
        return null;
    }

    /** Swaps leadership among the partitions of which both brokers have a replica. */
    private @Nullable Swap leaderSwap(BrokerModel source, BrokerModel destination, List<PartitionModel> shared) {
        return swap(
                source,
                destination,
                source.leaders > destination.leaders,
                (from, to) -> shared.stream().filter(partition -> partition.leader() == from),
                (partition, broker) -> partition.leaderTraffic());
    }

    /** Swaps a leader replica for a leader replica, or a follower for a follower. */
    private @Nullable Swap replicaSwap(BrokerModel source, BrokerModel destination, boolean leads) {
        return swap(
                source,
                destination,
                source.replicas > destination.replicas && (!leads || source.leaders > destination.leaders),
                (from, to) -> from.movable.stream()
                        .filter(partition -> (partition.leader() == from) == leads
                                && partition.canRelocate(from, to)
                                && to.hasRoomFor(partition)),
                PartitionModel::trafficOn);
    }

    private @Nullable Swap swap(
            BrokerModel source,
            BrokerModel destination,
            boolean oneWay,
            BiFunction<BrokerModel, BrokerModel, Stream<PartitionModel>> offers,
            ToLongBiFunction<PartitionModel, BrokerModel> traffic) {
        if (destination.traffic >= source.traffic) {
            return null;
        }
        PartitionModel quiet = oneWay
                ? null
                : offers.apply(destination, source)
                        .min(Comparator.comparingLong(
                                        (PartitionModel partition) -> traffic.applyAsLong(partition, destination))
                                .thenComparingLong(partition -> partition.bytes))
                        .orElse(null);
        if (quiet == null && !oneWay) {
            return null;
        }
        long returned = quiet == null ? 0 : traffic.applyAsLong(quiet, destination);
        return offers.apply(source, destination)
                .map(busy -> new Swap(destination, busy, quiet, traffic.applyAsLong(busy, source) - returned))
                .filter(swap -> swap.gain() > LEAST_GAIN * source.traffic
                        && destination.traffic + swap.gain()
                                <= Math.max(RELIEVED * mean, (double) (source.traffic - swap.gain())))
                .max(Comparator.comparingLong(Swap::gain))
                .orElse(null);
    }
}
