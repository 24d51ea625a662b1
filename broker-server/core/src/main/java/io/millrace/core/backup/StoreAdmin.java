package io.millrace.core.backup;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.health.StoreStatus;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.RemoteSettings;
import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.ClusterImage;
import java.util.concurrent.CompletableFuture;

/** Checks and claims the object store, and asks for and describes backups. Each operation checks the caller's ACLs. */
public final class StoreAdmin {
    private final BackupContext context;
    private final StoreChecks checks;
    private final StoreMonitor monitor;

    public StoreAdmin(BackupContext context, StoreChecks checks, StoreMonitor monitor) {
        this.monitor = monitor;
        this.context = context;
        this.checks = checks;
    }

    /** Tests the store now. What is wrong with it is part of the status, and no refusal. */
    public CompletableFuture<Outcome<StoreStatus>> check(Permissions permissions) {
        return permissions
                .toDescribeCluster()
                .then(() ->
                        checks.check().thenCompose(outcome -> monitor.status().thenApply(Outcome::ok)));
    }

    public CompletableFuture<Outcome<Done>> claim(Permissions permissions) {
        return permissions
                .auditOnCluster("ClaimStore")
                .record(permissions.toAlterCluster().then(checks::takeOver));
    }

    public CompletableFuture<Outcome<BackupState>> describeBackups(Permissions permissions, int timeoutMs) {
        return permissions
                .toDescribeCluster()
                .then(() -> context.controller()
                        .currentImage(timeoutMs)
                        .thenApply(
                                current -> current.map(image -> image.remote().backups())));
    }

    /** Gives an id. A cut with that id or a later one has everything that was committed before this call. */
    public CompletableFuture<Outcome<Long>> requestBackup(Permissions permissions) {
        return permissions
                .auditOnCluster("RequestBackup")
                .record(permissions
                        .toAlterCluster()
                        .then(() -> context.then(context.controller().currentImage(0), this::request))
                        .thenApply(outcome -> outcome.map(BackupState::requestedId)));
    }

    private CompletableFuture<Outcome<BackupState>> request(ClusterImage image) {
        if (!image.remote().backups().isEnabled() && !context.config().get().get(RemoteSettings.BACKUP_ENABLE)) {
            return completedFuture(Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Backups are off. Set " + RemoteSettings.BACKUP_ENABLE.key() + "=true on every broker."));
        }
        return context.then(
                image.remote().claim().isConfirmed() ? completedFuture(Done.OK) : checks.check(),
                claimed -> context.updateBackups(backups -> Outcome.ok(backups.withRequest())));
    }
}
