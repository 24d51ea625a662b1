package io.millrace.metadata.balance;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.RebalanceState;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * A pure function from an image and load reports to the next few reassignments. Its goals have a fixed order: no
 * replica on a broker that is gone or draining, rack spread, replica counts, leader counts, traffic. No reassignment
 * violates an earlier goal for a later one, which is why rebalancing converges.
 */
public final class Balancer {
    /** For one plan, including reassignments that only change the preferred leader. */
    private static final int MAX_REASSIGNMENTS = 1000;

    /** Replica or leader counts may differ by this share of the mean before an automatic rebalance starts. */
    private static final double DRIFT = 0.2;

    private static final int LEAST_DRIFT = 3;

    private final ClusterImage image;
    private final ClusterLoad load;
    private final BalanceSettings settings;
    private final ClusterModel model;

    private Balancer(ClusterImage image, ClusterLoad load, BalanceSettings settings) {
        this.image = image;
        this.load = load;
        this.settings = settings;
        this.model = new ClusterModel(image, load, settings);
    }

    /** The reassignments to start now. */
    public static BalancerPlan next(ClusterImage image, ClusterLoad load, BalanceSettings settings) {
        var balancer = new Balancer(image, load, settings);
        int maxCopies = settings.reassignmentsPerBroker() * Math.max(1, balancer.model.usableBrokers.size());
        return balancer.plan(new PlanBuilder(balancer.model, maxCopies, MAX_REASSIGNMENTS), image.rebalanceState());
    }

    /** The plan of a rebalance if one were requested now, up to {@link #MAX_REASSIGNMENTS}. */
    public static BalancerPlan preview(ClusterImage image, ClusterLoad load, BalanceSettings settings) {
        var balancer = new Balancer(image, load, settings);
        return balancer.plan(
                new PlanBuilder(balancer.model, Integer.MAX_VALUE, MAX_REASSIGNMENTS), RebalanceState.REQUESTED);
    }

    public static Outcome<List<PlannedReassignment>> changeFactor(
            ClusterImage image, ClusterLoad load, BalanceSettings settings, Topic topic, int factor) {
        if (factor < 1) {
            return Outcome.refused(ErrorCode.INVALID_REPLICATION_FACTOR, "The replication factor must be at least 1.");
        }
        var builder = new PlanBuilder(new ClusterModel(image, load, settings), Integer.MAX_VALUE, Integer.MAX_VALUE);
        // The balancer would grow an internal topic back, unless its replicas count as assigned manually.
        boolean againstSettings =
                factor < ReplicationFactorGoal.internalFactors(load).getOrDefault(topic.name(), 0)
                        && factor < topic.replicationFactor();
        for (PartitionModel partition : builder.model.partitionsOf(topic)) {
            if (!ReplicationFactorGoal.resize(
                    builder,
                    partition,
                    factor,
                    againstSettings ? PartitionReassignment.Cause.HAND : PartitionReassignment.Cause.FACTOR)) {
                int usableCount = builder.model.usableBrokers.size();
                return Outcome.refused(
                        ErrorCode.INVALID_REPLICATION_FACTOR,
                        usableCount < factor
                                ? "A replication factor of " + factor + " needs as many brokers, but only "
                                        + usableCount + " are running and not being drained."
                                : "More replicas of " + partition + " would make the disks more than "
                                        + settings.maxDiskPercent() + "% full.");
            }
        }
        return Outcome.ok(builder.reassignments());
    }

    private BalancerPlan plan(PlanBuilder builder, RebalanceState current) {
        var traffic = new TrafficGoal(builder, settings);
        Set<Integer> hot = traffic.hot();
        // Only evacuations count here, so that slow rebalancing does not delay a repair or a drain.
        builder.countCopiesInProgress(Balancer::isEvacuation);
        new EvacuationGoal(builder, settings).plan();
        ReplicationFactorGoal.growInternalTopics(builder, image, load);
        builder.countCopiesInProgress(cause -> cause.isAutomatic() && !isEvacuation(cause));

        boolean requested = current == RebalanceState.REQUESTED;
        boolean atRest = false;
        if ((requested || settings.enabled()) && isSteady(builder, requested)) {
            rebalance(builder, current);
            atRest = builder.changes() == 0 && !builder.isPartial() && !isReassigning();
        }
        RebalanceState rebalanceState = atRest
                ? RebalanceState.NONE
                : current == RebalanceState.NONE && builder.changes() > 0 ? RebalanceState.AUTOMATIC : current;
        if (atRest) {
            DiskUsageGoal.relieve(builder);
            traffic.relieve(builder.changes() == 0 ? load.overloaded() : Set.of());
        }
        return new BalancerPlan(builder.reassignments(), builder.isPartial(), builder.blockers(), rebalanceState, hot);
    }

    private void rebalance(PlanBuilder builder, RebalanceState current) {
        var replicas = new ReplicaCountGoal(builder);
        replicas.spreadOverRacks();
        if (current != RebalanceState.NONE || hasDrifted()) {
            replicas.rebalance();
            if (settings.movesLeaders() && !builder.isPartial()) {
                new LeaderCountGoal(builder).rebalance();
            }
        }
    }

    /** A broker that is down briefly must not cause replicas to be reassigned away and back. */
    private boolean isSteady(PlanBuilder builder, boolean requested) {
        List<Integer> down = model.brokers.stream()
                .filter(broker -> !broker.active && !broker.draining && broker.replicas > 0)
                .filter(broker -> !EvacuationGoal.isGone(broker, settings))
                .map(broker -> broker.id)
                .toList();
        if (!down.isEmpty()) {
            builder.note("Rebalancing waits until brokers " + down + " are back, repaired or removed.");
        }
        return down.isEmpty()
                && (requested
                        || model.usableBrokers.stream().allMatch(broker -> broker.steadyMs >= settings.stableMs()));
    }

    private boolean isReassigning() {
        return image.reassigning().stream()
                .map(id -> requireNonNull(image.partition(id)))
                .anyMatch(partition -> partition.hasLeader()
                        && requireNonNull(partition.reassignment()).cause().isAutomatic());
    }

    /** A skew that comes only from pinned partitions is no reason to reassign the others. */
    private boolean hasDrifted() {
        return (isSkewed(broker -> broker.replicas) && isSkewed(broker -> broker.movable.size()))
                || (isSkewed(broker -> broker.leaders)
                        && isSkewed(broker -> broker.movable.stream()
                                .filter(partition -> partition.leader() == broker)
                                .count()));
    }

    private boolean isSkewed(ToLongFunction<BrokerModel> count) {
        LongSummaryStatistics counts =
                model.usableBrokers.stream().mapToLong(count).summaryStatistics();
        return counts.getCount() > 1
                && counts.getMax() - counts.getMin() >= Math.max(LEAST_DRIFT, DRIFT * counts.getAverage());
    }

    private static boolean isEvacuation(PartitionReassignment.Cause cause) {
        return cause == PartitionReassignment.Cause.REPAIR || cause == PartitionReassignment.Cause.DRAIN;
    }
}
