package io.millrace.metadata.balance;

import io.millrace.metadata.image.Move;
import java.util.Comparator;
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
        while (giver.traffic > RELIEVED * mean) {
            Trade trade = best(taker -> leaderTrade(giver, taker));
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
        while (giver.traffic > RELIEVED * mean) {
            Trade trade = best(taker -> Stream.of(false, true)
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

    /** With the least loaded broker that can be traded with. */
    private @Nullable Trade best(Function<Host, @Nullable Trade> tradeWith) {
        return takers.stream()
                .sorted(Host.BY_TRAFFIC)
                .map(tradeWith)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private @Nullable Trade leaderTrade(Host giver, Host taker) {
        return trade(
                giver,
                taker,
                giver.leaders > taker.leaders,
                (from, to) -> from.movable.stream().filter(item -> item.leader() == from && item.hosts.contains(to)),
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
