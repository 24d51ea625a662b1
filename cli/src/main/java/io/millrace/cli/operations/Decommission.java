package io.millrace.cli.operations;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.client.admin.Admin;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.v1.CheckDecommissionResponse;
import io.millrace.v1.DescribeClusterResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Removes a node from the cluster permanently. Each step is idempotent, so an interrupted run can be repeated. */
final class Decommission {
    /** The component names are the keys of --json. */
    record Report(int nodeId, int replicasMoved, boolean voteRemoved, boolean unregistered) {
        List<String> lines() {
            if (!voteRemoved && !unregistered) {
                return List.of("Broker " + nodeId + " has been removed already.");
            }
            var lines = new ArrayList<String>();
            if (unregistered) {
                lines.add(BrokerCommand.emptied(nodeId, replicasMoved));
            }
            if (voteRemoved) {
                lines.add("Node " + nodeId + " is no longer a voter.");
            }
            lines.add(
                    unregistered
                            ? "Broker " + nodeId + " is unregistered. If its process is running, it exits by itself."
                            : "It is no registered broker, so there was nothing to drain. If its process is running, stop it.");
            return lines;
        }
    }

    private Decommission() {}

    static Report run(ClusterOptions cluster, int nodeId) {
        try (Admin admin = cluster.admin()) {
            CheckDecommissionResponse roles =
                    admin.operations().checkDecommission(nodeId).join();
            int moved = 0;
            if (roles.getBroker()) {
                // Unregistering needs another broker, so check before the drain that one can be reached.
                throughAnother(
                        nodeId,
                        admin,
                        cluster,
                        other -> other.cluster().describe().join());
                moved = DrainMonitor.run(admin.operations(), nodeId);
                // A drain can take hours, in which a voter may have failed.
                roles = admin.operations().checkDecommission(nodeId).join();
            }
            if (roles.getVoter()) {
                CommandErrors.report("Taking away the vote of node " + nodeId + ".");
                CommandErrors.awaitRemoval(admin.cluster().removeVoter(nodeId), "VOTER_NOT_FOUND");
            }
            if (roles.getBroker()) {
                throughAnother(
                        nodeId,
                        admin,
                        cluster,
                        other -> CommandErrors.awaitRemoval(
                                other.replicas().unregisterBroker(nodeId), "BROKER_ID_NOT_REGISTERED"));
            }
            return new Report(nodeId, moved, roles.getVoter(), roles.getBroker());
        }
    }

    /**
     * Runs the step through another broker: a broker exits once it is unregistered, perhaps before it has responded.
     */
    private static void throughAnother(int nodeId, Admin admin, ClusterOptions cluster, Consumer<Admin> step) {
        DescribeClusterResponse known = admin.cluster().describe().join();
        if (known.getAnsweringBrokerId() != nodeId) {
            step.accept(admin);
            return;
        }
        String others = known.getBrokersList().stream()
                .filter(broker -> broker.getId() != nodeId && !broker.getFenced())
                .map(broker -> new BrokerAddress(broker.getHost(), broker.getPort()).toString())
                .collect(joining(","));
        require(!others.isEmpty(), "No other broker is live on this listener");
        cluster.useServers(others);
        try (Admin other = cluster.admin()) {
            step.accept(other);
        }
    }
}
