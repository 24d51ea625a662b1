package io.millrace.cli.groups;

import static io.millrace.cli.common.CommandFailure.require;
import static io.millrace.cli.common.Table.Column.atLeast;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Table;
import io.millrace.client.admin.Admin;
import io.millrace.v1.RedriveDeadLettersResponse;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What Kafka's tools lack for share groups. */
@Command(name = "queue", description = "Shows a share group's backlog, and gives it its dead letters again.")
public final class QueueCommand {
    /** The component names of these two are the keys of --json, and must not change. */
    private record StatusReport(String group, List<SharePartitionReport> partitions) {}

    private record RedriveReport(
            String group, String deadLetterTopic, boolean dryRun, long requeued, long rewritten, long skipped) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Command(name = "status", description = "Shows each partition's unfinished records, and what holds them up.")
    void status(
            @Option(names = "--group", paramLabel = "ID", required = true, description = "The share group.")
                    String group,
            @Mixin JsonOption json) {
        List<SharePartitionReport> partitions;
        try (Admin admin = cluster.admin()) {
            partitions = admin.queues().describe(group).join().stream()
                    .map(SharePartitionReport::of)
                    .toList();
        }
        if (json.isChosen()) {
            json.print(new StatusReport(group, partitions));
            return;
        }
        Output.print(new TableColumns<SharePartitionReport>()
                .add(atLeast(15, "TOPIC"), SharePartitionReport::topic)
                .add(atLeast(10, "PARTITION"), SharePartitionReport::partition)
                .add(atLeast(13, "START-OFFSET"), SharePartitionReport::startOffset)
                .add(atLeast(10, "LAG"), SharePartitionReport::lag)
                .add(atLeast(10, "IN-FLIGHT"), SharePartitionReport::inFlight)
                .add(atLeast(10, "WAITING"), SharePartitionReport::waiting)
                .add(atLeast(21, "DEAD-LETTERS-PENDING"), SharePartitionReport::deadLettersPending)
                .add(Table.Column.fixed(0, "PROBLEM"), SharePartitionReport::problem)
                .textOf(partitions));
    }

    @Command(
            name = "redrive",
            description = "Gives a group its dead letters again, from where the last redrive stopped.")
    void redrive(
            @Option(names = "--group", paramLabel = "ID", required = true, description = "The share group.")
                    String group,
            @Option(names = "--max-records", paramLabel = "N", description = "The most to send back. Default: all.")
                    @Nullable
                    Long maxRecords,
            @Option(names = "--dry-run", description = "Only count them.") boolean isDryRun,
            @Option(
                            names = "--timeout",
                            paramLabel = "MS",
                            defaultValue = "600000",
                            description = "How long it may take. Default: 600000.")
                    int timeoutMs,
            @Mixin JsonOption json) {
        long limit = maxRecords == null ? Long.MAX_VALUE : maxRecords;
        require(limit > 0, "--max-records must be above 0");
        require(timeoutMs > 0, "--timeout must be above 0");
        Duration timeout = Duration.ofMillis(timeoutMs);
        RedriveDeadLettersResponse done;
        try (Admin admin = cluster.admin()) {
            done = isDryRun
                    ? admin.queues().planRedrive(group, limit, timeout).join()
                    : CommandErrors.awaitChange(admin.queues().redrive(group, limit, timeout));
        }
        if (json.isChosen()) {
            json.print(new RedriveReport(
                    group,
                    done.getDeadLetterTopic(),
                    isDryRun,
                    done.getRequeued(),
                    done.getRewritten(),
                    done.getSkipped()));
            return;
        }
        Output.println((isDryRun ? "Dry run, nothing is changed. " : "") + "Dead letters in "
                + done.getDeadLetterTopic() + ":");
        Output.println("  " + done.getRequeued() + " requeued, for this group alone");
        Output.println("  " + done.getRewritten() + " rewritten to their topic, which no longer had them");
        Output.println("  " + done.getSkipped() + " skipped, for lack of their topic or their payload");
    }
}
