package io.millrace.cli.replicas;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.PartitionsSnapshot;
import io.millrace.cli.replicas.ReassignmentThrottle.Copy;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.v1.PartitionResult;
import io.millrace.v1.Reassignment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Implements --execute. The plan is validated before anything is changed, and the throttle is set before the
 * reassignment starts.
 *
 * @param bytesPerSecond negative for no throttle
 * @param logDirBytesPerSecond the same for moves between log directories
 */
record ReassignmentExecution(
        ReassignmentPlan plan,
        boolean isAdditional,
        long bytesPerSecond,
        boolean keepsFactor,
        long logDirBytesPerSecond,
        long logDirTimeoutMs) {

    void start(Admin admin) {
        Map<TopicPartition, Reassignment> moving = OngoingReassignments.fetch(admin);
        require(
                isAdditional || OngoingReassignments.areAllAutomatic(moving),
                "Cannot execute because there is an existing partition assignment, which --list shows."
                        + " Add --additional to run this plan beside it, or to change its throttle");
        var brokers = new RegisteredBrokers(admin);
        plan.brokerIds().forEach(brokers::requireLive);
        ReassignmentPlan rollback = rollback(PartitionsSnapshot.ofNames(admin, plan.topics()));
        var moves = new LogDirMoves(admin, plan);
        moves.check();
        Output.println("Current partition replica assignment\n\n" + rollback.json()
                + "\n\nSave this to use as the --reassignment-json-file option during rollback");

        moves.announce();
        ReassignmentThrottle throttle = bytesPerSecond < 0
                ? null
                : ReassignmentThrottle.set(admin, brokers, copies(moving, rollback), bytesPerSecond);
        List<PartitionResult> results = reassign(admin, throttle);
        if (throttle != null && results.stream().allMatch(PartitionResult::hasRefusal)) {
            throttle.undo();
        } else if (throttle != null) {
            Output.println("Warning: You must run --verify periodically, until the reassignment completes,"
                    + " to ensure the throttle is removed.");
            Output.println("The inter-broker throttle limit was set to " + bytesPerSecond + " B/s");
        }
        OngoingReassignments.requireNoRefusal("Error reassigning partition(s)", results);
        Output.println("Successfully started partition reassignment"
                + (results.size() == 1 ? "" : "s") + " for "
                + RegisteredBrokers.joined(plan.targets().keySet()));
        if (logDirBytesPerSecond >= 0) {
            moves.throttle(logDirBytesPerSecond);
        }
        moves.start(logDirTimeoutMs);
    }

    private ReassignmentPlan rollback(PartitionsSnapshot layout) {
        var before = new TreeMap<TopicPartition, List<Integer>>();
        plan.targets().forEach((partition, target) -> {
            before.put(partition, layout.replicasWithoutAdding(partition));
            int factor = layout.targetReplicationFactor(partition);
            require(
                    !keepsFactor || factor == target.size(),
                    "The replication factor of " + partition + " would change from " + factor + " to " + target.size()
                            + ", which --disallow-replication-factor-change forbids");
        });
        return new ReassignmentPlan(before);
    }

    /** Includes reassignments in progress, since a topic's throttled-replica lists are replaced as a whole. */
    private Map<TopicPartition, Copy> copies(Map<TopicPartition, Reassignment> moving, ReassignmentPlan rollback) {
        var copies = new TreeMap<TopicPartition, Copy>();
        moving.forEach((partition, move) -> {
            // No --verify would ever remove the throttle from a topic in an automatic reassignment.
            if (!move.getAutomatic()) {
                List<Integer> adding = move.getAddingReplicasList();
                copies.put(partition, new Copy(without(move.getReplicasList(), adding), adding));
            }
        });
        rollback.targets()
                .forEach((partition, sources) -> copies.put(
                        partition,
                        new Copy(sources, without(plan.targets().getOrDefault(partition, sources), sources))));
        return copies;
    }

    private List<PartitionResult> reassign(Admin admin, @Nullable ReassignmentThrottle throttle) {
        try {
            return admin.replicas().reassign(plan.targets(), keepsFactor).join();
        } catch (CompletionException failure) {
            if (CommandErrors.unwrap(failure) instanceof MillraceException known && known.mayHaveTakenEffect()) {
                throw new CommandFailure(known.getMessage() + "; the plan may have started all the same, so any"
                        + " throttle stays until --verify or --cancel");
            }
            if (throttle != null) {
                throttle.undo();
            }
            throw failure;
        }
    }

    private static List<Integer> without(List<Integer> all, List<Integer> others) {
        var rest = new ArrayList<>(all);
        rest.removeAll(others);
        return rest;
    }
}
