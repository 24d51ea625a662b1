package io.millrace.core.health;

import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.RemoteImage;
import org.jspecify.annotations.Nullable;

/**
 * One broker's view of the object store.
 *
 * @param url empty if the broker has none
 * @param problem what its last test of the store found; empty if it passed
 * @param lag of the partitions that it leads; null if its shards have not answered in time
 */
public record StoreStatus(
        int brokerId,
        String url,
        String problem,
        @Nullable Backlog lag,
        StoreCounts counts,
        RemoteImage metadata,
        boolean isBackupOverdue) {
    private static final int MISSED_CUTS_ALLOWED = 3;
    private static final long LEAST_ALLOWANCE_MS = 60_000;

    /** What is due in the store, for how long the oldest of it has been, and why an upload has failed, if one has. */
    public record Backlog(long bytes, long ageMs, String problem) {
        public static final Backlog NONE = new Backlog(0, 0, "");
    }

    /** Since the broker started. */
    public record StoreCounts(
            long uploadedBytes,
            long fetchedBytes,
            long deletedObjects,
            long uploadErrors,
            long fetchErrors,
            long deleteErrors) {}

    /** Before the first cut there is no age to go by, so a failed attempt counts. */
    public static boolean isOverdue(BackupState backups, long intervalMs, long nowMs) {
        return backups.isEnabled()
                && backups.latest()
                        .map(cut -> nowMs - cut.id() > LEAST_ALLOWANCE_MS
                                && (nowMs - cut.id()) / MISSED_CUTS_ALLOWED > intervalMs)
                        .orElse(!backups.problem().isEmpty());
    }

    /** Also true on a broker that lacks the store which the cluster uses. */
    public boolean isInUse() {
        return !url.isEmpty() || metadata.claim().isConfirmed() || metadata.segmentCount() > 0;
    }

    public Backlog knownLag() {
        return lag == null ? Backlog.NONE : lag;
    }
}
