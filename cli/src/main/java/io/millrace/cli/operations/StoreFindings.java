package io.millrace.cli.operations;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.operations.Finding.Kind;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.StoreDescription;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/** The doctor's findings on the object store and on backups. */
final class StoreFindings {
    /** As in the alert. */
    private static final Duration MAX_UPLOAD_LAG = Duration.ofMinutes(15);

    private StoreFindings() {}

    /** @param broker as in "Broker 1" */
    static Optional<Finding> of(String broker, StoreDescription store) {
        if (store.getUrl().isEmpty()) {
            return Optional.of(new Finding(
                    Kind.OBJECT_STORE,
                    broker + " has no object store, although the cluster uses one.",
                    "Give it the other brokers' remote.log.storage.system.enable and remote.storage.url."));
        }
        String problem = store.getProblem().isEmpty() ? store.getUploadProblem() : store.getProblem();
        if (!problem.isEmpty()) {
            return Optional.of(new Finding(
                    Kind.OBJECT_STORE,
                    broker + " cannot write to the object store. " + CommandErrors.sentence(problem),
                    "Records stay on its disks until it can. Test again with: millrace store check"));
        }
        Duration lag = Duration.ofMillis(store.getPendingMs());
        return lag.compareTo(MAX_UPLOAD_LAG) <= 0
                ? Optional.empty()
                : Optional.of(new Finding(
                        Kind.UPLOAD_LAG,
                        broker + " has " + ReportText.bytes(store.getPendingBytes()) + " to upload, the oldest due for "
                                + ReportText.count(lag.toMinutes(), "minute") + ".",
                        "Raise remote.log.manager.copier.thread.pool.size, or look for a slow link to the store."));
    }

    /** Backups are the cluster's, so one broker's answer will do. */
    static Optional<Finding> ofBackups(List<DescribeNodeResponse> answers) {
        return answers.stream()
                .map(DescribeNodeResponse::getStore)
                .filter(StoreDescription::getBackupOverdue)
                .findFirst()
                .map(store -> new Finding(
                        Kind.BACKUP_OVERDUE,
                        store.hasLastCutTimeMs()
                                ? "The latest backup is from "
                                        + Instant.ofEpochMilli(store.getLastCutTimeMs())
                                                .truncatedTo(ChronoUnit.SECONDS) + "."
                                : "No backup has completed yet.",
                        "For the cause, run: millrace backup status"));
    }
}
