package io.millrace.metadata.balance;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.PartitionReassignment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Collects the reassignments and blockers of one plan, and limits how many reassignments it has. */
final class PlanBuilder {
    final ClusterModel model;

    private final Map<PartitionModel, PartitionReassignment.Cause> reassigned = new LinkedHashMap<>();

    /** The blocked partitions, by reason. */
    private final Map<String, Blocked> blocked = new LinkedHashMap<>();

    private final List<String> notes = new ArrayList<>();
    private final int maxReassignments;
    private int copiesLeft;
    private int changes;
    private boolean partial;

    private record Blocked(PartitionModel first, int count) {}

    PlanBuilder(ClusterModel model, int maxCopies, int maxReassignments) {
        this.model = model;
        this.copiesLeft = maxCopies;
        this.maxReassignments = maxReassignments;
    }

    /** Call it only with a reassignment to make, since returning false marks the plan as partial. */
    boolean mayCopy() {
        partial |= copiesLeft <= 0;
        return copiesLeft > 0 && mayReorder();
    }

    boolean mayReorder() {
        partial |= reassigned.size() >= maxReassignments;
        return reassigned.size() < maxReassignments;
    }

    /** Deducts the reassignments with these causes that are copying data from the plan's limit on copies. */
    void countCopiesInProgress(Predicate<PartitionReassignment.Cause> causes) {
        for (PartitionModel partition : model.partitions) {
            PartitionReassignment reassignment = partition.state.reassignment();
            // A reassignment that is stalled must not delay the others.
            if (reassignment != null && causes.test(reassignment.cause()) && isCopying(partition)) {
                copiesLeft--;
            }
        }
    }

    void reassign(PartitionModel partition, List<BrokerModel> target, PartitionReassignment.Cause cause) {
        copiesLeft -= partition.replicas.containsAll(target) ? 0 : 1;
        changes++;
        reassigned.putIfAbsent(partition, cause);
        model.assign(partition, target);
    }

    /** Rises with every reassignment, so that a caller can tell whether a goal made any. */
    int changes() {
        return changes;
    }

    boolean isPartial() {
        return partial;
    }

    /** The reason is a sentence without its full stop. Partitions that share one are counted together. */
    void block(PartitionModel partition, String reason) {
        blocked.merge(
                reason,
                new Blocked(partition, 1),
                (earlier, next) -> new Blocked(earlier.first(), earlier.count() + 1));
    }

    void note(String sentence) {
        notes.add(sentence);
    }

    List<String> blockers() {
        var blockers = new ArrayList<>(notes);
        blocked.forEach((reason, what) -> blockers.add(reason + " (" + what.first()
                + (what.count() > 1 ? " and " + (what.count() - 1) + " more" : "") + ")."));
        return blockers;
    }

    List<PlannedReassignment> reassignments() {
        var reassignments = new ArrayList<PlannedReassignment>();
        reassigned.forEach((partition, cause) -> {
            List<Integer> from = partition.state.target();
            List<Integer> to =
                    partition.replicas.stream().map(broker -> broker.id).toList();
            long copies = to.stream()
                    .filter(id -> !partition.state.replicas().contains(id))
                    .count();
            if (!to.equals(from)) {
                reassignments.add(new PlannedReassignment(
                        new PartitionId(partition.topic.id(), partition.index),
                        new PartitionReassignment(from, to, cause),
                        copies * partition.bytes));
            }
        });
        return reassignments;
    }

    private static boolean isCopying(PartitionModel partition) {
        return partition.state.hasLeader()
                && partition.replicas.stream()
                        .anyMatch(broker -> broker.active
                                && partition.state.isAdding(broker.id)
                                && !partition.state.isr().contains(broker.id));
    }
}
