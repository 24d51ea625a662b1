package io.millrace.cli.operations;

import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.JsonOption;
import io.millrace.client.admin.Admin;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.DescribeUpgradeResponse;
import io.millrace.v1.FinalizeUpgradeResponse;
import io.millrace.v1.ReleaseLevels;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The status and finalize commands of a rolling upgrade. */
@Command(name = "upgrade", description = "Shows each node's release, and finalizes an upgrade.")
public final class UpgradeCommand {
    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(3);
    private static final ReleaseLevels UNANNOUNCED = ReleaseLevels.newBuilder()
            .setVersion(NodeRelease.UNANNOUNCED.version())
            .setMinLevel(NodeRelease.UNANNOUNCED.minLevel())
            .setMaxLevel(NodeRelease.UNANNOUNCED.maxLevel())
            .build();

    record FinalizeReport(int previousLevel, int level) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Command(name = "status", description = "Shows each node's release, and what stands in the way of finalizing.")
    int status(@Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            var report = UpgradeStatusReport.of(
                    withProbedBrokers(admin, admin.features().describeUpgrade().join()));
            return CommandResult.print(true, json, report, report.lines());
        }
    }

    @Command(name = "finalize", description = "Raises the cluster's feature level. No node can go back afterwards.")
    int finalizeUpgrade(@Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            FinalizeUpgradeResponse done =
                    CommandErrors.awaitChange(admin.features().finalizeUpgrade());
            String line = done.getPreviousLevel() == done.getLevel()
                    ? "The cluster is at feature level " + done.getLevel() + " already."
                    : "Finalized: the cluster went from feature level " + done.getPreviousLevel() + " to "
                            + done.getLevel() + ".";
            return CommandResult.print(
                    true, json, new FinalizeReport(done.getPreviousLevel(), done.getLevel()), List.of(line));
        }
    }

    /** An active controller of release 0.1.0 knows no other node's release, so the brokers themselves are asked. */
    private static DescribeUpgradeResponse withProbedBrokers(Admin admin, DescribeUpgradeResponse status) {
        if (status.getNodesList().stream()
                .noneMatch(node -> node.getId() == status.getControllerId()
                        && node.getRelease().equals(UNANNOUNCED))) {
            return status;
        }
        DescribeClusterResponse known = admin.cluster().describe().join();
        var probes = new HashMap<Integer, CompletableFuture<NodeProbe>>();
        known.getBrokersList()
                .forEach(broker -> probes.put(
                        broker.getId(),
                        NodeProbe.to(
                                new BrokerAddress(broker.getHost(), broker.getPort()).toString(),
                                admin.operations(),
                                PROBE_TIMEOUT)));
        var probed = status.toBuilder();
        for (var node : probed.getNodesBuilderList()) {
            NodeProbe probe =
                    probes.containsKey(node.getId()) ? probes.get(node.getId()).join() : null;
            if (probe != null && probe.found(node.getId(), known.getClusterId())) {
                var answer = requireNonNull(probe.node());
                node.setRelease(answer.hasRelease() ? answer.getRelease() : UNANNOUNCED);
            }
        }
        return probed.build();
    }
}
