package io.millrace.cli.operations;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.JsonOption;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.Backups;
import io.millrace.v1.StoreDescription;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The commands that test and claim the object store. */
@Command(name = "store", description = "Tests the object store from every broker.")
public final class StoreCommand {
    /** The problem is null if the broker can use the store. */
    record BrokerCheck(int broker, String url, @Nullable String problem, long pendingBytes, long pendingMs) {
        String line() {
            if (problem != null) {
                return "Broker " + broker + ": " + problem;
            }
            return "Broker " + broker + " can write, read, list and delete in " + url + "."
                    + (pendingBytes == 0
                            ? ""
                            : " It has " + ReportText.bytes(pendingBytes) + " to upload, due for up to "
                                    + pendingMs / 1000 + " s.");
        }
    }

    record StoreReport(boolean usable, long segments, long sizeBytes, List<BrokerCheck> brokers) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Command(
            name = "check",
            description = "Has every broker write, read, list and delete an object, and says what is wrong.")
    int check(@Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            List<StoreDescription> answers = admin.cluster().describe().join().getBrokersList().stream()
                    .filter(broker -> !broker.getFenced())
                    .map(broker -> check(admin.backups(), broker.getId()))
                    .toList()
                    .stream()
                    .map(CompletableFuture::join)
                    .toList();
            List<BrokerCheck> brokers =
                    answers.stream().map(StoreCommand::checked).toList();
            var report = new StoreReport(
                    brokers.stream().allMatch(broker -> broker.problem() == null),
                    answers.stream()
                            .mapToLong(StoreDescription::getSegments)
                            .max()
                            .orElse(0),
                    answers.stream()
                            .mapToLong(StoreDescription::getSizeBytes)
                            .max()
                            .orElse(0),
                    brokers);
            var lines = new ArrayList<>(brokers.stream().map(BrokerCheck::line).toList());
            if (report.usable()) {
                lines.add("The cluster has " + ReportText.count(report.segments(), "segment") + " there, with "
                        + ReportText.bytes(report.sizeBytes()) + ".");
            }
            return CommandResult.print(report.usable(), json, report, lines);
        }
    }

    @Command(
            name = "claim",
            description =
                    "Takes the store over from the cluster that this one was copied or recovered from. That cluster must never run again.")
    int claim(@Mixin JsonOption json) {
        try (Admin admin = cluster.admin()) {
            CommandErrors.awaitChange(admin.backups().claimStore());
            return CommandResult.print(
                    true, json, Map.of("claimed", true), List.of("The store is this cluster's now."));
        }
    }

    /** A broker that waits for a store which hangs does not answer in time. */
    private static CompletableFuture<StoreDescription> check(Backups backups, int brokerId) {
        return backups.checkStore(brokerId)
                .exceptionallyCompose(failure -> CommandErrors.is(failure, "CLUSTER_AUTHORIZATION_FAILED")
                        ? CompletableFuture.failedFuture(failure)
                        : CompletableFuture.completedFuture(StoreDescription.newBuilder()
                                .setBrokerId(brokerId)
                                .setProblem("Its test has not ended. "
                                        + CommandErrors.unwrap(failure).getMessage())
                                .build()));
    }

    private static BrokerCheck checked(StoreDescription answer) {
        String problem = answer.getProblem().isEmpty() ? answer.getUploadProblem() : answer.getProblem();
        return new BrokerCheck(
                answer.getBrokerId(),
                answer.getUrl(),
                problem.isEmpty() ? null : problem,
                answer.getPendingBytes(),
                answer.getPendingMs());
    }
}
