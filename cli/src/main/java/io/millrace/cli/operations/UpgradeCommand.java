package io.millrace.cli.operations;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.JsonOption;
import io.millrace.client.admin.Admin;
import io.millrace.v1.FinalizeUpgradeResponse;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The status and finalize commands of a rolling upgrade. */
@Command(name = "upgrade", description = "Shows each node's release, and finalizes an upgrade.")
public final class UpgradeCommand {
    record FinalizeReport(int previousLevel, int level) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Command(name = "status", description = "Shows each node's release, and what stands in the way of finalizing.")
    int status(@Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            var report =
                    UpgradeStatusReport.of(admin.features().describeUpgrade().join());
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
}
