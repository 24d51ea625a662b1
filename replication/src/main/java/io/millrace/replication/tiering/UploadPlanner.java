package io.millrace.replication.tiering;

import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.storage.PartitionLog;
import org.jspecify.annotations.Nullable;

/** Chooses the offsets of a leader's next upload. */
final class UploadPlanner {
    /** Segments below this size are uploaded again with their successors, so that frequent cuts leave few. */
    private static final long MAX_MERGED_BYTES = 64 << 20;

    /** Below this size a request costs more than its bytes. */
    private static final long SMALL_BYTES = 64 << 10;

    record OffsetRange(long from, long to) {}

    private final PartitionLog log;

    /** How far the log was compacted when the present round of uploading it again began. */
    private long recleaningOffset;

    UploadPlanner(PartitionLog log) {
        this.log = log;
    }

    /**
     * How far a remote log is compacted. It counts as a replica: a tombstone may go only below this offset, where the
     * store no longer has the values that it deletes.
     */
    static long cleanedOffsetOf(RemoteLog remote) {
        long cleaned = remote.startOffset();
        long lowest = Long.MAX_VALUE;
        for (RemoteSegment segment : remote.segments()) {
            lowest = Math.min(lowest, segment.cleanedOffset());
            if (segment.isProvisional() || lowest <= cleaned) {
                break;
            }
            cleaned = Math.min(lowest, segment.endOffset());
        }
        return cleaned;
    }

    /**
     * The next records that the store lacks, within one local segment. Only a cut takes any beyond the last stable offset.
     *
     * @param cutOffset 0 if no cut waits
     */
    @Nullable
    OffsetRange next(RemoteLog remote, long goalOffset, long cutOffset) {
        long from = remote.stableEndOffset();
        long segmentEnd = log.logStart().segmentEndAt(from);
        long stable = log.lastStableOffset();
        if (from < goalOffset && Math.min(goalOffset, segmentEnd) <= stable) {
            return merged(remote, from, Math.min(goalOffset, segmentEnd));
        }
        long end = remote.endOffset();
        if (end >= cutOffset) {
            return null;
        }
        return from < stable
                ? merged(remote, from, Math.min(Math.min(stable, segmentEnd), cutOffset))
                : new OffsetRange(end, Math.min(cutOffset, log.logStart().segmentEndAt(end)));
    }

    /** The next remote segments that compaction has outdated, oldest first. */
    @Nullable
    OffsetRange nextOutdated(RemoteLog remote, long remoteCleanedOffset) {
        long cleaned = Math.min(log.compactor().cleanedOffset(), remote.stableEndOffset());
        if (cleaned <= remoteCleanedOffset) {
            return null;
        }
        // A round keeps its target, or frequent passes would have it start over and never reach the later segments.
        if (recleaningOffset <= remoteCleanedOffset || recleaningOffset > cleaned) {
            recleaningOffset = cleaned;
        }
        OffsetRange range = null;
        long bytes = 0;
        for (RemoteSegment segment : remote.segments()) {
            boolean isOutdated = segment.baseOffset() < recleaningOffset && segment.cleanedOffset() < recleaningOffset;
            long from = Math.max(segment.baseOffset(), remote.startOffset());
            bytes += isOutdated ? bytesIn(from, segment.endOffset()) : 0;
            if (range != null && (!isOutdated || bytes > MAX_MERGED_BYTES)) {
                break;
            }
            if (isOutdated) {
                range = new OffsetRange(range == null ? from : range.from(), segment.endOffset());
            }
        }
        return range;
    }

    /**
     * Takes in earlier parts of the same local segment. While that is active, a part is taken only by as many new bytes,
     * so each byte is uploaded a logarithmic number of times.
     */
    private OffsetRange merged(RemoteLog remote, long from, long to) {
        long lowest = Math.max(log.logStart().segmentBaseAt(from), Math.max(log.startOffset(), remote.startOffset()));
        boolean isRolled = log.logStart().segmentBaseAt(to) == to;
        long base = from;
        long bytes = bytesIn(from, to);
        for (RemoteSegment before = remote.holding(base - 1);
                before != null
                        && before.baseOffset() >= lowest
                        && before.dataBytes() < MAX_MERGED_BYTES
                        && (isRolled || before.dataBytes() <= Math.max(SMALL_BYTES, bytes));
                before = remote.holding(base - 1)) {
            base = before.baseOffset();
            bytes += before.dataBytes();
        }
        return new OffsetRange(base, to);
    }

    /** An estimate, from the indexes that are in memory. */
    private long bytesIn(long from, long to) {
        long bytes = log.logStart().bytesBetween(from, to);
        long estimate = (long) log.bytesFrom(from, Integer.MAX_VALUE) - log.bytesFrom(to, Integer.MAX_VALUE);
        return estimate > 0 ? Math.min(bytes, estimate) : log.logStart().segmentBaseAt(from) == from ? bytes : 0;
    }
}
