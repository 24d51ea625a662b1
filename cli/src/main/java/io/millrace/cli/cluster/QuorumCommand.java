package io.millrace.cli.cluster;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.client.admin.Admin;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Unmatched;

/** Flags, output and exit codes are those of Kafka's kafka-metadata-quorum.sh. */
@Command(
        name = "metadata-quorum",
        description = "Shows the Raft quorum that holds the cluster's metadata.",
        subcommands = QuorumCommand.ChangeVoters.class)
public final class QuorumCommand {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Command(name = "describe", description = "Shows the quorum as its leader sees it.")
    void describe(
            @Option(names = "--status", description = "A summary.") boolean status,
            @Option(names = "--replication", description = "A row for each node.") boolean replication,
            @Option(names = "--human-readable", description = "Show times as ages.") boolean asAges,
            @Mixin JsonOption json) {
        require(status != replication, "Choose exactly one of --status and --replication");
        require(!asAges || replication, "--human-readable needs --replication");
        try (Admin admin = cluster.admin()) {
            String clusterId = admin.cluster().describe().join().getClusterId();
            var report = new QuorumReport(admin.cluster().describeQuorum().join(), System.currentTimeMillis());
            if (json.isChosen()) {
                json.print(status ? report.summary(clusterId) : report.replicas());
            } else {
                Output.print(status ? report.summary(clusterId).text() : report.table(asAges));
            }
        }
    }

    @Command(name = "add-controller", aliases = "remove-controller", hidden = true)
    static final class ChangeVoters implements Runnable {
        @Unmatched
        List<String> ignored = new ArrayList<>();

        @Override
        public void run() {
            throw new CommandFailure(
                    "Millrace cannot add or remove controllers yet; they are set when it is formatted");
        }
    }
}
