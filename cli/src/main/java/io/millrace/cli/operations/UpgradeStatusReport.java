package io.millrace.cli.operations;

import io.millrace.cli.common.Table;
import io.millrace.cli.common.Table.Column;
import io.millrace.v1.DescribeUpgradeResponse;
import io.millrace.v1.NodeVersion;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code millrace upgrade status} prints. The component names are the keys of --json. */
record UpgradeStatusReport(
        int level,
        int targetLevel,
        boolean canFinalize,
        int controllerId,
        List<NodeRow> nodes,
        List<String> obstacles) {

    /** The last three are null if the node's release is not known. */
    record NodeRow(
            int id,
            List<String> roles,
            @Nullable String release,
            @Nullable Integer minLevel,
            @Nullable Integer maxLevel) {
        static NodeRow of(NodeVersion node) {
            var roles = new ArrayList<String>();
            if (node.getBroker()) {
                roles.add("broker");
            }
            if (node.getVoter()) {
                roles.add("voter");
            }
            var release = node.getRelease();
            return node.hasRelease()
                    ? new NodeRow(
                            node.getId(), roles, release.getVersion(), release.getMinLevel(), release.getMaxLevel())
                    : new NodeRow(node.getId(), roles, null, null, null);
        }
    }

    static UpgradeStatusReport of(DescribeUpgradeResponse status) {
        return new UpgradeStatusReport(
                status.getLevel(),
                status.getTargetLevel(),
                status.getTargetLevel() > status.getLevel() && status.getObstaclesCount() == 0,
                status.getControllerId(),
                status.getNodesList().stream().map(NodeRow::of).toList(),
                status.getObstaclesList());
    }

    List<String> lines() {
        var table = Table.spaced(List.of(
                Column.atLeast(6, "NODE"),
                Column.atLeast(14, "ROLES"),
                Column.atLeast(9, "RELEASE"),
                Column.atLeast(0, "LEVELS")));
        for (NodeRow node : nodes) {
            table.row(
                    node.id(),
                    String.join(",", node.roles()),
                    node.release() == null ? "unknown" : node.release(),
                    node.release() == null ? null : node.minLevel() + "-" + node.maxLevel());
        }
        var lines = new ArrayList<>(List.of(
                "The cluster is at feature level " + level + ". Node " + controllerId + " is the active controller.",
                ""));
        table.text().lines().map(String::stripTrailing).forEach(lines::add);
        lines.add("");
        if (canFinalize) {
            lines.add("Every node supports level " + targetLevel
                    + ". To give up the way back, run: millrace upgrade finalize");
        } else if (obstacles.isEmpty()) {
            lines.add("No upgrade is open.");
        } else {
            lines.add("Level " + targetLevel + " cannot be finalized yet:");
            obstacles.forEach(obstacle -> lines.add("  " + obstacle));
        }
        return lines;
    }
}
