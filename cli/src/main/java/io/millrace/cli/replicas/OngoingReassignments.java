package io.millrace.cli.replicas;

import static io.millrace.cli.common.CommandFailure.require;
import static io.millrace.cli.replicas.RegisteredBrokers.joined;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.PartitionsSnapshot;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.v1.PartitionResult;
import io.millrace.v1.Reassignment;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Lists, verifies and cancels the reassignments in progress. */
final class OngoingReassignments {
    private static final int MAX_REASONS_SHOWN = 10;

    record ReassignmentJson(
            String topic,
            int partition,
            List<Integer> replicas,
            List<Integer> addingReplicas,
            List<Integer> removingReplicas,
            boolean automatic,
            String cause) {
        static ReassignmentJson of(Reassignment move) {
            return new ReassignmentJson(
                    move.getTopic(),
                    move.getPartition(),
                    move.getReplicasList(),
                    move.getAddingReplicasList(),
                    move.getRemovingReplicasList(),
                    move.getAutomatic(),
                    move.getCause());
        }
    }

    private OngoingReassignments() {}

    /** Sorted. */
    static Map<TopicPartition, Reassignment> fetch(Admin admin) {
        var moves = new TreeMap<TopicPartition, Reassignment>();
        admin.replicas()
                .reassignments()
                .join()
                .forEach(move -> moves.put(new TopicPartition(move.getTopic(), move.getPartition()), move));
        return moves;
    }

    /** Automatic reassignments have their own throttle, and do not block a manual plan. */
    static boolean areAllAutomatic(Map<TopicPartition, Reassignment> moves) {
        return moves.values().stream().allMatch(Reassignment::getAutomatic);
    }

    static void list(Admin admin, JsonOption json) {
        Map<TopicPartition, Reassignment> moves = fetch(admin);
        if (json.isChosen()) {
            json.print(moves.values().stream().map(ReassignmentJson::of).toList());
            return;
        }
        Output.write(moves.isEmpty() ? "No partition reassignments found.\n" : "Current partition reassignments:\n");
        moves.forEach((partition, move) -> Output.write(partition + ":"
                + clause("replicas", move.getReplicasList())
                + clause("adding", move.getAddingReplicasList())
                + clause("removing", move.getRemovingReplicasList())
                + "\n"));
    }

    /** Returns whether the throttle may be removed. A broker has one rate for all plans, so all must have completed. */
    static boolean verify(Admin admin, ReassignmentPlan plan) {
        Map<TopicPartition, Reassignment> moving = fetch(admin);
        var layout = PartitionsSnapshot.ofNames(admin, plan.topics());
        Output.write("Status of partition reassignment:\n");
        plan.targets().forEach((partition, target) -> {
            List<Integer> replicas = layout.has(partition) ? layout.replicasWithoutAdding(partition) : List.of();
            if (moving.containsKey(partition)) {
                Output.write("Reassignment of partition " + partition + " is still in progress.\n");
            } else if (replicas.equals(target)) {
                Output.write("Reassignment of partition " + partition + " is completed.\n");
            } else {
                Output.write("There is no active reassignment of partition " + partition + ", but replica set is "
                        + joined(replicas) + " rather than " + joined(target) + ".\n");
            }
        });
        boolean areMovesOver = new LogDirMoves(admin, plan).verify();
        Output.println("");
        return areMovesOver && areAllAutomatic(moving);
    }

    static void cancel(Admin admin, ReassignmentPlan plan) {
        List<TopicPartition> moving = fetch(admin).keySet().stream()
                .filter(plan.targets()::containsKey)
                .toList();
        List<PartitionResult> results = moving.isEmpty()
                ? List.of()
                : CommandErrors.awaitChange(admin.replicas().cancelReassignments(moving)).stream()
                        // The reassignment completed just before the cancellation.
                        .filter(each -> !each.getRefusal().getName().equals("NO_REASSIGNMENT_IN_PROGRESS"))
                        .toList();
        requireNoRefusal("Error cancelling partition reassignment(s)", results);
        Output.println(
                results.isEmpty()
                        ? "None of the specified partition reassignments are active."
                        : "Successfully cancelled partition reassignment" + (results.size() == 1 ? "" : "s") + " for: "
                                + joined(results.stream()
                                        .map(OngoingReassignments::nameOf)
                                        .toList()));
    }

    static void requireNoRefusal(String heading, List<PartitionResult> results) {
        List<PartitionResult> refused =
                results.stream().filter(PartitionResult::hasRefusal).toList();
        require(
                refused.isEmpty(),
                heading + ", " + refused.size() + " of " + results.size() + ": "
                        + refused.stream()
                                .limit(MAX_REASONS_SHOWN)
                                .map(each ->
                                        nameOf(each) + ": " + each.getRefusal().getMessage())
                                .collect(joining(" ")));
    }

    static String nameOf(PartitionResult result) {
        return result.getTopic() + "-" + result.getPartition();
    }

    private static String clause(String label, List<Integer> brokers) {
        return brokers.isEmpty() ? "" : " " + label + ": " + joined(brokers) + ".";
    }
}
