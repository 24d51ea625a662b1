package io.millrace.core.groups.share;

import io.millrace.metadata.image.PartitionId;

/**
 * How far a share group has come in one partition, as stored.
 *
 * @param startOffset every record below it is finished
 * @param finishedCount the finished offsets above it
 * @param leaderEpoch of the leader that last loaded the state; -1 after a reset
 */
public record ShareOffset(PartitionId partition, long startOffset, long finishedCount, int leaderEpoch) {
    /** The unfinished offsets (KIP-1226). Those that retention has deleted do not count. */
    public long lag(long logStartOffset, long highWatermark) {
        return lag(startOffset, finishedCount, logStartOffset, highWatermark);
    }

    public static long lag(long startOffset, long finishedCount, long logStartOffset, long highWatermark) {
        return Math.max(0, Math.min(highWatermark - startOffset - finishedCount, highWatermark - logStartOffset));
    }
}
