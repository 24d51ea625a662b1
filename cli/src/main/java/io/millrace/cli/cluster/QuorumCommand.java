package io.millrace.cli.cluster;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Objects.requireNonNullElse;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.client.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Flags, output and exit codes are those of Kafka's kafka-metadata-quorum.sh. */
@Command(name = "metadata-quorum", description = "Shows and changes the Raft quorum that holds the cluster's metadata.")
public final class QuorumCommand {
    private static final String DRY_RUN = "Only print what would be done.";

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

    @Command(
            name = "add-controller",
            description =
                    "Adds a running controller as a voter. Run it on that node, with its settings as --command-config.")
    void addController(@Option(names = "--dry-run", description = DRY_RUN) boolean dryRun) {
        NewControllerConfig node = NewControllerConfig.describedBy(cluster.clientProperties());
        if (!dryRun) {
            try (Admin admin = cluster.auxiliaryAdmin()) {
                admin.cluster()
                        .addVoter(node.id(), node.address(), node.directoryId())
                        .join();
            }
        }
        Output.println((dryRun ? "DRY RUN of adding" : "Added") + " controller " + node.id() + " with directory id "
                + node.directoryId() + " and endpoints: " + node.listenerName() + "://" + node.address());
    }

    @Command(name = "remove-controller", description = "Removes a voter, whether it runs or not.")
    void removeController(
            @Option(
                            names = {"--controller-id", "-i"},
                            paramLabel = "ID",
                            required = true,
                            description = "Its node.id.")
                    int id,
            @Option(
                            names = {"--controller-directory-id", "-d"},
                            paramLabel = "ID",
                            description = "Keep the voter if it has another directory id.")
                    @Nullable
                    String directoryId,
            @Option(names = "--unregister", description = "Has no further effect: controllers do not register.")
                    boolean unregister,
            @Option(names = "--dry-run", description = DRY_RUN) boolean dryRun) {
        require(id >= 0, "Invalid negative --controller-id: " + id);
        require(
                directoryId == null || directoryId.matches("[\\w-]{22}"),
                "Failed to parse --controller-directory-id: it has 22 characters of URL-safe Base64, unlike '"
                        + directoryId + "'");
        String removed = requireNonNullElse(directoryId, QuorumReport.NO_DIRECTORY_ID);
        if (!dryRun) {
            try (Admin admin = cluster.auxiliaryAdmin()) {
                admin.cluster().removeVoter(id, removed).join();
            }
        }
        Output.println((dryRun ? "DRY RUN of removing " : "Removed ") + "KRaft controller " + id
                + (directoryId == null ? "" : " with directory id " + directoryId));
        if (unregister) {
            Output.println((dryRun ? "DRY RUN of unregistering " : "Unregistered ") + "KRaft controller " + id);
        }
    }
}
