package io.millrace.replication.tiering;

import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.segment.CleanupPolicy;

/** Retention over both tiers of a log. Each offset counts once, and only committed uploads count at all. */
final class TieredRetention {
    private TieredRetention() {}

    /**
     * The log start offset that {@code retention.ms} and {@code retention.bytes} ask for. The local start offset is read
     * once, or its rise in between would pass for retention, and delete records from the store.
     */
    static long retainedFrom(RemoteLog remote, PartitionLog log, long localStart, CleanupPolicy policy, long nowMs) {
        if (!policy.deletes() || localStart > remote.stableEndOffset()) {
            return remote.startOffset();
        }
        long localBase = log.logStart().segmentBaseAt(localStart);
        long localBytes = log.logStart().bytesBetween(localStart, Long.MAX_VALUE);
        // A segment that is partly local counts only with that part, which errs towards keeping records.
        long remoteBytes = remote.sizeBytes()
                - remote.segmentsFrom(localBase).stream()
                        .mapToLong(RemoteSegment::dataBytes)
                        .sum();
        long offset = remote.startOffset();
        for (RemoteSegment segment : remote.segments()) {
            if (offset >= localBase) {
                break;
            }
            remoteBytes = Math.max(0, remoteBytes - segment.dataBytes());
            boolean isSurplus = policy.retentionBytes() >= 0 && remoteBytes + localBytes >= policy.retentionBytes();
            boolean isExpired = policy.retentionMs() >= 0 && nowMs - segment.newestMs() >= policy.retentionMs();
            if (!isSurplus && !isExpired) {
                return offset;
            }
            offset = Math.min(segment.endOffset(), localBase);
        }
        long localRetained = log.logStart().retainedFrom(policy, localStart, log.highWatermark());
        return localRetained > localStart ? Math.max(offset, localRetained) : offset;
    }
}
