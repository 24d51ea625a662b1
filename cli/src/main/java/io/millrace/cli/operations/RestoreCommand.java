package io.millrace.cli.operations;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.Backups;
import io.millrace.v1.RestoreDescription;
import io.millrace.v1.StartRestoreRequest;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Starts a restore, or finds the same one under way, and follows it. The brokers do the work. */
@Command(name = "restore", description = "Restores a cluster, or some of its topics, from its object store.")
public final class RestoreCommand implements Callable<Integer> {
    /** The brokers go on trying after the command has given up. */
    private static final Duration MAX_FAILING = Duration.ofSeconds(30);

    record RestoreResult(String url, String cut, int topics, int partitions) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--from", paramLabel = "URL", description = "The source's remote.storage.url. It is only read.")
    private @Nullable String from;

    @Option(
            names = "--topic",
            paramLabel = "NAME",
            split = ",",
            description = "Restore only these topics, with their configs and groups' offsets.")
    private List<String> topics = new ArrayList<>();

    @Option(
            names = "--at",
            paramLabel = "TIME",
            description = "Restore the latest cut up to this time: like 2027-01-04T13:00:00Z, or ms since 1970.")
    private @Nullable String at;

    @Option(names = "--cancel", description = "End the restore that is under way, and delete its topics.")
    private boolean cancels;

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public Integer call() {
        require(cancels == (from == null), "Give either --from URL or --cancel");
        var request = StartRestoreRequest.newBuilder()
                .setUrl(Objects.requireNonNullElse(from, ""))
                .addAllTopics(topics);
        if (at != null) {
            request.setAtMs(millisOf(at));
        }
        try (Admin admin = cluster.admin()) {
            if (cancels) {
                return cancel(admin.backups());
            }
            RestoreDescription done = follow(
                    admin.backups(), CommandErrors.awaitChange(admin.backups().startRestore(request.build())));
            forget(admin.backups(), done);
            var result = new RestoreResult(
                    done.getUrl(),
                    Instant.ofEpochMilli(done.getCutTimeMs()).toString(),
                    done.getTopics(),
                    done.getPartitions());
            return CommandResult.print(
                    true,
                    json,
                    result,
                    List.of("Restored " + ReportText.count(result.topics(), "topic") + " with "
                            + ReportText.count(result.partitions(), "partition") + ", as of " + result.cut() + "."));
        }
    }

    private int cancel(Backups backups) {
        RestoreDescription known = backups.describeRestore().join();
        require(known.getState() == RestoreDescription.State.STATE_RUNNING, "No restore is under way");
        CommandErrors.awaitChange(backups.cancelRestore(known.getId()));
        return CommandResult.print(
                true,
                json,
                Map.of("cancelled", known.getUrl()),
                List.of("Cancelled the restore from " + known.getUrl() + ", and deleted its topics."));
    }

    private static RestoreDescription follow(Backups backups, RestoreDescription started) {
        var monitor = new OperationMonitor("The restore");
        long mostCopied = 0;
        for (RestoreDescription status = started; ; status = monitor.poll(backups::describeRestore)) {
            require(
                    status.getId() == started.getId(),
                    "The restore has been cancelled, or another command has seen it end");
            if (status.getState() == RestoreDescription.State.STATE_COMPLETE) {
                return status;
            }
            // While other partitions are being copied, one that is held up ends nothing.
            boolean isCopying = status.getCopiedBytes() > mostCopied;
            mostCopied = Math.max(mostCopied, status.getCopiedBytes());
            require(
                    monitor.heldUpFor(isCopying ? "" : status.getProblem()).compareTo(MAX_FAILING) <= 0,
                    "The restore is held up. " + CommandErrors.sentence(status.getProblem())
                            + " The brokers go on trying: run this command again to follow them, or run: millrace restore --cancel");
            long percent = 100 * mostCopied / Math.max(1, status.getTotalBytes());
            monitor.progress(
                    mostCopied,
                    Math.max(1, status.getTotalBytes()),
                    percent + "% of " + ReportText.bytes(status.getTotalBytes()) + ", " + status.getFinishedPartitions()
                            + " of " + ReportText.count(status.getPartitions(), "partition"));
            monitor.pause();
        }
    }

    /** The restored ACLs may leave this user without the right to, which undoes nothing. */
    private static void forget(Backups backups, RestoreDescription done) {
        try {
            backups.endRestore(done.getId()).join();
        } catch (CompletionException e) {
            CommandErrors.report("The restore is complete, but still on record: "
                    + CommandErrors.unwrap(e).getMessage());
        }
    }

    private static long millisOf(String time) {
        try {
            return time.matches("\\d{1,18}")
                    ? Long.parseLong(time)
                    : OffsetDateTime.parse(time).toInstant().toEpochMilli();
        } catch (DateTimeParseException | ArithmeticException e) {
            throw new CommandFailure(
                    "--at takes a time with its zone, like 2027-01-04T13:00:00Z, or ms since 1970, not '" + time + "'");
        }
    }
}
