package io.millrace.storage.segment;

/**
 * A topic's {@code cleanup.policy}, with its retention and compaction configs.
 *
 * @param deletes whether retention applies
 * @param retentionMs negative for no limit, as is {@code retentionBytes}
 * @param deleteRetentionMs how long compaction keeps tombstones and transaction markers
 */
public record CleanupPolicy(
        boolean deletes,
        long retentionMs,
        long retentionBytes,
        boolean compacts,
        long deleteRetentionMs,
        double minDirtyRatio,
        long minCompactionLagMs,
        long maxCompactionLagMs) {
    public CleanupPolicy withoutRetention() {
        return new CleanupPolicy(
                deletes, -1, -1, compacts, deleteRetentionMs, minDirtyRatio, minCompactionLagMs, maxCompactionLagMs);
    }

    /** Deletes by these limits, and never compacts. */
    public static CleanupPolicy retaining(long ms, long bytes) {
        return new CleanupPolicy(true, ms, bytes, false, 0, 1, 0, Long.MAX_VALUE);
    }
}
