package io.millrace.core.backup;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.RemoteSettings;
import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.runtime.DeadlineTimer;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** On the broker that is in charge, makes a cut whenever one is due, and drops the old ones. It runs on one loop. */
public final class BackupDriver {
    private static final Logger LOG = LoggerFactory.getLogger(BackupDriver.class);
    private static final long MIN_RETRY_MS = 200;
    private static final long MAX_RETRY_MS = 30_000;
    private static final long IDLE_MS = 60_000;

    private final BackupContext context;
    private final DeadlineTimer timer;
    private boolean isRunning;
    private long retryMs;
    private long failedMs;
    private long seenRequestId;

    public BackupDriver(BackupContext context) {
        this.context = context;
        this.timer = new DeadlineTimer(context.loop(), this::step);
    }

    /** Call it on any thread, when the image or the settings have changed. */
    public void review() {
        ClusterImage image = context.image();
        if (image.remote().claim().isConfirmed() && context.isInCharge(image)) {
            context.loop().execute(() -> timer.checkWithin(0));
        }
    }

    public void close() {
        context.loop().execute(timer::close);
    }

    private void step() {
        ClusterImage image = context.image();
        if (isRunning || !image.remote().claim().isConfirmed() || !context.isInCharge(image)) {
            return;
        }
        BackupState backups = image.remote().backups();
        if (backups.requestedId() != seenRequestId) {
            seenRequestId = backups.requestedId();
            retryMs = 0;
        }
        long backoffMs = retryMs == 0 ? 0 : failedMs + retryMs - context.loop().nowMs();
        long delayMs = Math.max(backoffMs, msUntilDue(backups));
        if (backoffMs <= 0 && !tidied(backups).equals(backups)) {
            run(context.updateBackups(now -> Outcome.ok(tidied(now))).thenApply(outcome -> outcome.and(Done.OK)));
        } else if (delayMs <= 0) {
            run(cut());
        } else {
            timer.checkWithin(backoffMs > 0 ? backoffMs : Math.min(IDLE_MS, delayMs));
        }
    }

    /** A cut that the metadata shows as under way is another broker's, or one whose end did not commit. */
    private BackupState tidied(BackupState backups) {
        NodeConfig config = context.config().get();
        boolean isEnabled = config.get(RemoteSettings.BACKUP_ENABLE);
        BackupState idle = isEnabled == backups.isEnabled()
                ? backups.withCutEnded(backups.problem())
                : backups.withEnabled(isEnabled);
        return idle.withCuts(CutRetention.kept(
                idle,
                config.get(RemoteSettings.BACKUP_RETENTION_MS),
                context.clock().millis()));
    }

    private long msUntilDue(BackupState backups) {
        long latestId = backups.latest().map(BackupState.Cut::id).orElse(-1L);
        if (!backups.isEnabled()) {
            return Long.MAX_VALUE;
        }
        // A clock that has been set back must not put the next cut off.
        long ageMs = Math.abs(context.clock().millis() - latestId);
        return latestId < backups.requestedId()
                ? 0
                : context.config().get().get(RemoteSettings.BACKUP_INTERVAL_MS) - ageMs;
    }

    private CompletableFuture<Outcome<Done>> cut() {
        return context.then(
                context.updateBackups(backups -> Outcome.ok(backups.withCutBegun(
                        Math.max(backups.lastBegunId() + 1, context.clock().millis())))),
                begun -> new CutAttempt(context, begun.lastBegunId())
                        .run()
                        .thenComposeAsync(outcome -> end(begun.lastBegunId(), outcome), context.loop()));
    }

    private CompletableFuture<Outcome<Done>> end(long id, Outcome<Done> outcome) {
        if (outcome.isOk()) {
            LOG.debug("The backup's cut {} is complete", id);
        } else if (retryMs == 0) {
            LOG.warn("A cut for the backup has failed, and is tried again: {}", outcome.message());
        }
        return context.updateBackups(backups ->
                        Outcome.ok(backups.isCutting(id) ? backups.withCutEnded(outcome.message()) : backups))
                .thenApply(ended -> ended.and(outcome));
    }

    private void run(CompletableFuture<Outcome<Done>> work) {
        isRunning = true;
        context.follow(work, outcome -> {
            isRunning = false;
            failedMs = context.loop().nowMs();
            retryMs = outcome.isOk() ? 0 : Math.min(MAX_RETRY_MS, Math.max(MIN_RETRY_MS, 2 * retryMs));
            timer.checkWithin(0);
        });
    }
}
