package io.millrace.core.backup;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Outcome;
import io.millrace.core.health.StoreStatus;
import io.millrace.core.health.StoreStatus.Backlog;
import io.millrace.core.health.StoreStatus.StoreCounts;
import io.millrace.core.query.CachedMeasurement;
import io.millrace.core.settings.RemoteSettings;
import io.millrace.metadata.image.RemoteImage;
import io.millrace.remote.RemoteStats;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reports on the store for the metrics, the doctor and the console, without calling it. Thread-safe. */
public final class StoreMonitor {
    private final BackupContext context;
    private final StoreChecks checks;
    private final CachedMeasurement<Backlog> uploadLag;

    public StoreMonitor(BackupContext context, StoreChecks checks) {
        this.context = context;
        this.checks = checks;
        this.uploadLag = new CachedMeasurement<>(() -> context.replicas()
                .uploadLag()
                .thenApply(lag -> Outcome.ok(new Backlog(lag.bytes(), lag.ageMs(), lag.problem()))));
    }

    public CompletableFuture<StoreStatus> status() {
        StoreStatus idle = status(Backlog.NONE);
        return idle.isInUse()
                ? uploadLag.getCurrent().thenApply(lag -> status(lag.isOk() ? lag.value() : null))
                : completedFuture(idle);
    }

    private StoreStatus status(@Nullable Backlog lag) {
        RemoteStats stats = context.storage().stats();
        RemoteImage remote = context.image().remote();
        return new StoreStatus(
                context.metadata().nodeId(),
                checks.url(),
                checks.problem(),
                lag,
                new StoreCounts(
                        stats.uploadedBytes().sum(),
                        stats.fetchedBytes().sum(),
                        stats.deletedObjects().sum(),
                        stats.uploadErrors().sum(),
                        stats.fetchErrors().sum(),
                        stats.deleteErrors().sum()),
                remote,
                StoreStatus.isOverdue(
                        remote.backups(),
                        context.config().get().get(RemoteSettings.BACKUP_INTERVAL_MS),
                        context.clock().millis()));
    }
}
