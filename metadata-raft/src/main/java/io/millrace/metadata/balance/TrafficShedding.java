package io.millrace.metadata.balance;

import io.millrace.metadata.image.Move;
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
 * Relieves brokers that carry too much traffic, of leaders if that can be done and else of replicas. A busy partition is
 * traded for a quiet one, so the counts stay as they are and evening out has nothing to undo. No trade leaves its
 * taker worse off than its giver, unless the taker stays well short of being hot itself.
 */
final class TrafficShedding {
    // Both are multiples of the mean.
    private static final double HOT = 1.3;
    private static final double RELIEVED = 1.15;

    /** A trade that gains less than this share of a broker's traffic is within the noise. */
    private static final double LEAST_GAIN = 0.002;

    /** For one broker in one plan. It is busy, so it should not feed many copies at once. */
    private static final int MAX_REPLICA_TRADES = 32;

    /** {@code quiet} is null where the counts are no less even without it. */
    private record Trade(Host taker, Item busy, @Nullable Item quiet, long gain) {}

    private final Round round;
    private final List<Host> takers;
    private final BalanceSettings settings;
    private final double mean;

    TrafficShedding(Round round, BalanceSettings settings) {
        this.round = round;
        this.takers = round.layout.takers;
        this.settings = settings;
        this.mean = takers.stream().mapToLong(host -> host.traffic).average().orElse(0);
    }

    Set<Integer> hot() {
        return takers.stream().filter(this::isHot).map(host -> host.id).collect(Collectors.toUnmodifiableSet());
    }

    void relieve(Set<Integer> overloaded) {
        for (Host host : takers) {
            if (overloaded.contains(host.id) && isHot(host)) {
                shed(host);
            }
        }
    }

    private void shed(Host host) {
        int before = round.changes();
        if (settings.movesLeaders()) {
            shedLeaders(host);
        }
        if (round.changes() == before) {
            shedReplicas(host);
        }
        if (round.changes() == before && !round.isPartial()) {
            round.note("Broker " + host.id + " stays overloaded, and no trade of partitions would spread its traffic.");
        }
    }

    private boolean isHot(Host host) {
        return host.traffic > HOT * mean && host.traffic > settings.overloadFloorRate();
    }

    private void shedLeaders(Host giver) {
        var shared = new HashMap<Host, List<Item>>();
        giver.movable.forEach(item -> item.hosts.forEach(
                host -> shared.computeIfAbsent(host, key -> new ArrayList<>()).add(item)));
        var candidates = new ArrayList<>(takers);
        while (giver.traffic > RELIEVED * mean) {
            Trade trade = best(candidates, taker -> leaderTrade(giver, taker, shared.getOrDefault(taker, List.of())));
            if (trade == null || !round.mayReorder()) {
                break;
            }
            round.move(trade.busy(), trade.busy().ledBy(trade.taker()), Move.Cause.TRAFFIC);
            if (trade.quiet() != null) {
                round.move(trade.quiet(), trade.quiet().ledBy(giver), Move.Cause.TRAFFIC);
            }
        }
    }

    private void shedReplicas(Host giver) {
        var candidates = new ArrayList<>(takers);
        for (int made = 0; made < MAX_REPLICA_TRADES && giver.traffic > RELIEVED * mean; made++) {
            Trade trade = best(
                    candidates,
                    taker -> Stream.of(false, true)
                            .map(leads -> replicaTrade(giver, taker, leads))
                            .filter(Objects::nonNull)
                            .max(Comparator.comparingLong(Trade::gain))
                            .orElse(null));
            if (trade == null || !round.mayCopy()) {
                return;
            }
            round.move(trade.busy(), trade.busy().replacing(giver, trade.taker()), Move.Cause.TRAFFIC);
            if (trade.quiet() != null) {
                round.move(trade.quiet(), trade.quiet().replacing(trade.taker(), giver), Move.Cause.TRAFFIC);
            }
        }
    }

    /** With the least loaded broker that can be traded with. Those that cannot are struck off the candidates. */
    private static @Nullable Trade best(List<Host> candidates, Function<Host, @Nullable Trade> tradeWith) {
        candidates.sort(Host.BY_TRAFFIC);
        for (; !candidates.isEmpty(); candidates.remove(0)) {
            Trade trade = tradeWith.apply(candidates.get(0));
            if (trade != null) {
                return trade;
            }
        }
        return null;
    }

    /** Among the partitions that both have a replica of. */
    private @Nullable Trade leaderTrade(Host giver, Host taker, List<Item> shared) {
        return trade(
                giver,
                taker,
                giver.leaders > taker.leaders,
                (from, to) -> shared.stream().filter(item -> item.leader() == from),
                (item, host) -> item.leaderTraffic());
    }

    /** Leader is traded for leader, and follower for follower. */
    private @Nullable Trade replicaTrade(Host giver, Host taker, boolean leads) {
        return trade(
                giver,
                taker,
                giver.replicas > taker.replicas && (!leads || giver.leaders > taker.leaders),
                (from, to) -> from.movable.stream()
                        .filter(item ->
                                (item.leader() == from) == leads && item.mayGo(from, to) && to.hasRoomFor(item)),
                Item::trafficOn);
    }

    private @Nullable Trade trade(
            Host giver,
            Host taker,
            boolean oneWay,
            BiFunction<Host, Host, Stream<Item>> offers,
            ToLongBiFunction<Item, Host> traffic) {
        if (taker.traffic >= giver.traffic) {
            return null;
        }
        Item quiet = oneWay
                ? null
                : offers.apply(taker, giver)
                        .min(Comparator.comparingLong((Item item) -> traffic.applyAsLong(item, taker))
                                .thenComparingLong(item -> item.bytes))
                        .orElse(null);
        if (quiet == null && !oneWay) {
            return null;
        }
        long returned = quiet == null ? 0 : traffic.applyAsLong(quiet, taker);
        return offers.apply(giver, taker)
                .map(busy -> new Trade(taker, busy, quiet, traffic.applyAsLong(busy, giver) - returned))
                .filter(trade -> trade.gain() > LEAST_GAIN * giver.traffic
                        && taker.traffic + trade.gain()
                                <= Math.max(RELIEVED * mean, (double) (giver.traffic - trade.gain())))
                .max(Comparator.comparingLong(Trade::gain))
                .orElse(null);
    }
}
