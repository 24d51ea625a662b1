package io.millrace.cli.operations;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.JsonOption;
import io.millrace.client.admin.Admin;
import io.millrace.v1.BrokerShare;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The drain, decommission and safe-to-stop commands. */
@Command(name = "broker", description = "Drains a broker, removes it, or says whether it may be stopped.")
public final class BrokerCommand {
    record DrainReport(int brokerId, boolean draining, int replicasMoved, int replicasLeft) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Command(name = "drain", description = "Moves every replica off a broker, and waits until it is empty.")
    int drain(
            @Parameters(paramLabel = "ID", description = "The broker.") int brokerId,
            @Option(names = "--cancel", description = "End the drain, so that the broker takes replicas again.")
                    boolean cancel,
            @Option(
                            names = "--log-dir",
                            paramLabel = "DIR",
                            description = "Empty only this log directory, into the broker's others.")
                    @Nullable
                    String logDir,
            @Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            if (logDir != null) {
                var drain = new LogDirDrain(admin, brokerId, logDir);
                LogDirDrain.Report report = cancel ? drain.cancel() : drain.run();
                return CommandResult.print(true, json, report, report.lines());
            }
            if (cancel) {
                return cancelDrain(admin, brokerId, json);
            }
            int moved = DrainMonitor.run(admin.operations(), brokerId);
            return CommandResult.print(
                    true, json, new DrainReport(brokerId, true, moved, 0), List.of(emptied(brokerId, moved)));
        }
    }

    @Command(name = "decommission", description = "Drains a node, removes it from the quorum, and unregisters it.")
    int decommission(
            @Parameters(paramLabel = "ID", description = "The broker or controller.") int nodeId,
            @Mixin JsonOption json) {
        Decommission.Report report = Decommission.run(cluster, nodeId);
        return CommandResult.print(true, json, report, report.lines());
    }

    @Command(
            name = "safe-to-stop",
            description = "Exits with 0 only if every partition and the quorum stay available without a node.")
    int safeToStop(
            @Parameters(paramLabel = "ID", description = "The broker or controller.") int nodeId,
            @Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            var report = SafeToStopReport.of(
                    nodeId, admin.operations().checkStop(nodeId).join());
            return CommandResult.print(report.safe(), json, report, report.lines());
        }
    }

    static String emptied(int brokerId, int moved) {
        return "Broker " + brokerId + " is empty; " + ReportText.count(moved, "replica") + " moved.";
    }

    private static int cancelDrain(Admin admin, int brokerId, JsonOption json) {
        BrokerShare broker = admin.operations().describeDrain(brokerId).join().getBroker();
        CommandErrors.awaitChange(admin.operations().cancelDrain(brokerId));
        return CommandResult.print(
                true,
                json,
                new DrainReport(brokerId, false, 0, broker.getReplicaCount()),
                List.of(
                        broker.getDraining()
                                ? "The drain of broker " + brokerId + " is cancelled; it takes replicas again."
                                : "Broker " + brokerId + " was not being drained."));
    }
}
