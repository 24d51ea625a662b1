package io.millrace.cli.operations;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.JsonOption;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.Backups;
import io.millrace.v1.BackupCut;
import io.millrace.v1.ListBackupsResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The commands that make and list backups. */
@Command(name = "backup", description = "Makes a backup now, or lists the backups.")
public final class BackupCommand {
    /** The brokers go on trying after the command has given up. */
    private static final Duration MAX_FAILING = Duration.ofSeconds(30);

    record ListedCut(String time, long timeMs, int topics, long sizeBytes) {
        static ListedCut of(BackupCut cut) {
            return new ListedCut(
                    Instant.ofEpochMilli(cut.getTimeMs()).toString(),
                    cut.getTimeMs(),
                    cut.getTopics(),
                    cut.getSizeBytes());
        }

        String line() {
            return time + "  " + ReportText.count(topics, "topic") + ", " + ReportText.bytes(sizeBytes);
        }
    }

    record BackupReport(
            boolean enabled, boolean inProgress, @Nullable String problem, List<ListedCut> cuts) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Command(name = "now", description = "Returns when a cut is complete that has all that was committed before.")
    int now(@Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            ListedCut cut = awaitCut(admin.backups(), admin.backups().request().join());
            return CommandResult.print(true, json, cut, List.of("The backup is complete: " + cut.line()));
        }
    }

    @Command(name = "status", description = "Lists the cuts that can be restored.")
    int status(
            @Option(names = "--from", paramLabel = "URL", description = "List the cuts in another cluster's store.")
                    @Nullable
                    String from,
            @Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            ListBackupsResponse backups =
                    admin.backups().list(Objects.requireNonNullElse(from, "")).join();
            List<ListedCut> cuts =
                    backups.getCutsList().stream().map(ListedCut::of).toList();
            var lines = new ArrayList<>(cuts.stream()
                    .map(cut -> from == null ? cut.line() : cut.time())
                    .toList());
            if (cuts.isEmpty()) {
                lines.add("There is no backup.");
            }
            if (from == null && !backups.getEnabled()) {
                lines.add("Backups are off: backup.enable is false.");
            }
            if (!backups.getProblem().isEmpty()) {
                lines.add("The last attempt failed: " + backups.getProblem());
            }
            var report = new BackupReport(
                    backups.getEnabled(),
                    backups.getInProgress(),
                    backups.getProblem().isEmpty() ? null : backups.getProblem(),
                    cuts);
            return CommandResult.print(true, json, report, lines);
        }
    }

    private static ListedCut awaitCut(Backups backups, Instant minTime) {
        var monitor = new OperationMonitor("The backup");
        while (true) {
            ListBackupsResponse status = monitor.poll(backups::list);
            Optional<BackupCut> cut = status.getCutsList().stream()
                    .filter(each -> each.getTimeMs() >= minTime.toEpochMilli())
                    .findFirst();
            if (cut.isPresent()) {
                return ListedCut.of(cut.get());
            }
            String problem =
                    status.getEnabled() ? status.getProblem() : "Backups are not on in every broker's settings.";
            boolean hasFailedLong = monitor.heldUpFor(problem).compareTo(MAX_FAILING) > 0;
            require(!hasFailedLong || status.getInProgress(), "No backup could be made. " + problem);
            monitor.pause();
        }
    }
}
