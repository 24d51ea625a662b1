package io.millrace.metadata.balance;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Evening;
import io.millrace.metadata.image.Move;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * A pure function from an image and reports to the next few moves. Its goals have a fixed order: no replica on a broker
 * that is gone or draining, racks, replica counts, leader counts, traffic. No move gives up an earlier goal for a later
 * one, which is why it comes to rest.
 */
public final class Balancer {
    /** Counts moves that copy nothing too. */
    private static final int MAX_MOVES = 1000;

    /** Counts may drift this far apart, as a share of the mean, before they are evened out unasked. */
    private static final double DRIFT = 0.2;

    private static final int LEAST_DRIFT = 3;

    private final ClusterImage image;
    private final Sightings sightings;
    private final BalanceSettings settings;
    private final Layout layout;

    private Balancer(ClusterImage image, Sightings sightings, BalanceSettings settings) {
        this.image = image;
        this.sightings = sightings;
        this.settings = settings;
        this.layout = new Layout(image, sightings, settings);
    }

    /** What to start now. */
    public static Plan next(ClusterImage image, Sightings sightings, BalanceSettings settings) {
        var balancer = new Balancer(image, sightings, settings);
        int maxCopies = settings.movesPerBroker() * Math.max(1, balancer.layout.takers.size());
        return balancer.plan(new Round(balancer.layout, maxCopies, MAX_MOVES), image.evening());
    }

    /** What evening out would come to if it were asked for now, as far as a thousand moves. */
    public static Plan preview(ClusterImage image, Sightings sightings, BalanceSettings settings) {
        var balancer = new Balancer(image, sightings, settings);
        return balancer.plan(new Round(balancer.layout, Integer.MAX_VALUE, MAX_MOVES), Evening.REQUESTED);
    }

    public static Outcome<List<PlannedMove>> changeFactor(
            ClusterImage image, Sightings sightings, BalanceSettings settings, Topic topic, int factor) {
        if (factor < 1) {
            return Outcome.refused(ErrorCode.INVALID_REPLICATION_FACTOR, "The replication factor must be at least 1.");
        }
        var round = new Round(new Layout(image, sightings, settings), Integer.MAX_VALUE, Integer.MAX_VALUE);
        // An internal topic would grow back, unless its replicas count as placed by hand.
        boolean againstSettings = factor < Resizing.internalFactors(sightings).getOrDefault(topic.name(), 0)
                && factor < topic.replicationFactor();
        for (Item item : round.layout.itemsOf(topic)) {
            if (!Resizing.resize(round, item, factor, againstSettings ? Move.Cause.HAND : Move.Cause.FACTOR)) {
                int takers = round.layout.takers.size();
                return Outcome.refused(
                        ErrorCode.INVALID_REPLICATION_FACTOR,
                        takers < factor
                                ? "A replication factor of " + factor + " needs as many brokers, but only " + takers
                                        + " are running and not being drained."
                                : "More replicas of " + item + " would make the disks more than "
                                        + settings.maxDiskPercent() + "% full.");
            }
        }
        return Outcome.ok(round.moves());
    }

    private Plan plan(Round round, Evening current) {
        var traffic = new TrafficShedding(round, settings);
        Set<Integer> hot = traffic.hot();
        // Slow moves for mere balance do not keep repair waiting.
        round.allowFor(Balancer::isEvacuation);
        new Evacuation(round, settings).plan();
        Resizing.growInternalTopics(round, image, sightings);
        round.allowFor(cause -> cause.isBalancers() && !isEvacuation(cause));

        boolean requested = current == Evening.REQUESTED;
        boolean atRest = false;
        if ((requested || settings.enabled()) && isSteady(round, requested)) {
            evenOut(round, current);
            atRest = round.changes() == 0 && !round.isPartial() && !isMoving();
        }
        Evening evening =
                atRest ? Evening.NONE : current == Evening.NONE && round.changes() > 0 ? Evening.AUTOMATIC : current;
        if (atRest) {
            DiskShedding.relieve(round);
            traffic.relieve(round.changes() == 0 ? sightings.overloaded() : Set.of());
        }
        return new Plan(round.moves(), round.isPartial(), round.holds(), evening, hot);
    }

    private void evenOut(Round round, Evening current) {
        var replicas = new ReplicaEvening(round);
        replicas.spreadOverRacks();
        if (current != Evening.NONE || hasDrifted()) {
            replicas.evenOut();
            if (settings.movesLeaders() && !round.isPartial()) {
                new LeaderEvening(round).evenOut();
            }
        }
    }

    /** A broker that is away for a moment must not make replicas move there and back. */
    private boolean isSteady(Round round, boolean requested) {
        List<Integer> down = layout.hosts.stream()
                .filter(host -> !host.active && !host.draining && host.replicas > 0)
                .filter(host -> !Evacuation.isGone(host, settings))
                .map(host -> host.id)
                .toList();
        if (!down.isEmpty()) {
            round.note("Evening out waits until brokers " + down + " are back, repaired or removed.");
        }
        return down.isEmpty()
                && (requested || layout.takers.stream().allMatch(host -> host.steadyMs >= settings.stableMs()));
    }

    private boolean isMoving() {
        return image.moving().stream()
                .map(id -> requireNonNull(image.partition(id)))
                .anyMatch(partition -> partition.hasLeader()
                        && requireNonNull(partition.move()).cause().isBalancers());
    }

    /** A skew that was made by hand is no reason to move the rest. */
    private boolean hasDrifted() {
        return (isSkewed(host -> host.replicas) && isSkewed(host -> host.movable.size()))
                || (isSkewed(host -> host.leaders)
                        && isSkewed(host -> host.movable.stream()
                                .filter(item -> item.leader() == host)
                                .count()));
    }

    private boolean isSkewed(ToLongFunction<Host> count) {
        LongSummaryStatistics counts = layout.takers.stream().mapToLong(count).summaryStatistics();
        return counts.getCount() > 1
                && counts.getMax() - counts.getMin() >= Math.max(LEAST_DRIFT, DRIFT * counts.getAverage());
    }

    private static boolean isEvacuation(Move.Cause cause) {
        return cause == Move.Cause.REPAIR || cause == Move.Cause.DRAIN;
    }
}
