package io.millrace.metadata.balance;

import io.millrace.metadata.image.PartitionReassignment;
import java.util.ArrayList;
import java.util.Comparator;

/** Reassigns the replicas of brokers that are gone or draining, including those of pinned partitions. */
final class EvacuationGoal {
    /** Long enough for a broker restart, after which copying resumes. */
    private static final long STALL_TIMEOUT_MS = 60_000;

    private final PlanBuilder builder;
    private final ClusterModel model;
    private final BalanceSettings settings;

    /** Counts of brokers: those that hold replicas and are down, and those plus the active ones. */
    private final long down;

    private final long expected;

    EvacuationGoal(PlanBuilder builder, BalanceSettings settings) {
        this.builder = builder;
        this.model = builder.model;
        this.settings = settings;
        this.down = model.brokers.stream()
                .filter(broker -> broker.registered && !broker.active && !broker.draining && broker.replicas > 0)
                .count();
        this.expected =
                down + model.brokers.stream().filter(broker -> broker.active).count();
    }

    static boolean isGone(BrokerModel broker, BalanceSettings settings) {
        return !broker.registered || (!broker.active && broker.steadyMs >= settings.repairDelayMs());
    }

    void plan() {
        var leaving = new ArrayList<PartitionModel>();
        for (PartitionModel partition : model.partitions) {
            if (!partition.movable
                    && !cancelIfStalled(partition)
                    && partition.replicas.stream().anyMatch(this::needsEvacuation)) {
                leaving.add(partition);
            }
        }
        leaving.sort(Comparator.comparingInt(partition -> partition.state.isr().size()));
        for (PartitionModel partition : leaving) {

            if (!builder.isPartial()) {
                partition.replicas.stream()
                        .filter(this::needsEvacuation)
                        .toList()
                        .forEach(broker -> evacuate(partition, broker));
            }
        }
    }

    private boolean needsEvacuation(BrokerModel broker) {
        return broker.draining || isGone(broker, settings);
    }

    /** Cancels an automatic reassignment whose new broker stays down. The next plan chooses another broker. */
    private boolean cancelIfStalled(PartitionModel partition) {
        PartitionReassignment reassignment = partition.state.reassignment();
        boolean stalled = reassignment != null
                && reassignment.cause().isAutomatic()
                && partition.replicas.stream()
                        .anyMatch(broker -> partition.state.isAdding(broker.id)
                                && !broker.active
                                && broker.steadyMs >= STALL_TIMEOUT_MS);
        if (reassignment != null && stalled) {
            builder.reassign(
                    partition,
                    reassignment.origin().stream().map(model::broker).toList(),
                    PartitionReassignment.Cause.UNDO);
        }
        return stalled;
    }

    private void evacuate(PartitionModel partition, BrokerModel from) {
        boolean drains = from.draining && from.registered;
        String prefix = (drains ? "The drain of broker " : "Repair for broker ") + from.id + " is held back: ";
        // Many brokers down at once suggests a network partition, and copying their data would overload the rest.
        if (from.registered && !drains && down * 100 > expected * settings.repairMaxDownPercent()) {
            builder.block(
                    partition,
                    prefix + down + " of " + expected + " brokers are down, more than repair.max.down.percent allows");
            return;
        }
        if (!partition.state.hasLeader()) {
            builder.block(partition, prefix + "there is no leader to copy from");
            return;
        }
        BrokerModel to = model.bestBrokerFor(partition, from);
        if (to == null) {
            builder.block(
                    partition,
                    prefix
                            + (partition.replicas.containsAll(model.usableBrokers)
                                    ? "every running broker has a replica already; add a broker"
                                    : "the disks would be more than " + settings.maxDiskPercent() + "% full"));
        } else if (builder.mayCopy()) {
            builder.reassign(
                    partition,
                    partition.replacing(from, to),
                    drains ? PartitionReassignment.Cause.DRAIN : PartitionReassignment.Cause.REPAIR);
        }
    }
}
