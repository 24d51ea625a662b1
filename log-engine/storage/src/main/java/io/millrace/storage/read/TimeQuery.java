package io.millrace.storage.read;

import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import org.jspecify.annotations.Nullable;

/**
 * What a search by time asks for, and what that means for one batch.
 *
 * @param timestamp or {@link TimeSearch#LARGEST}
 * @param startOffset records below it do not count
 * @param limitOffset a record from it on is no result
 */
public record TimeQuery(long timestamp, long startOffset, long limitOffset, boolean findsMarkers) {
    /** Needs only the batch's header. */
    public boolean hasLiveRecords(RecordBatch header) {
        return header.recordCount() > 0 && header.nextOffset() > startOffset && (findsMarkers || !header.isControl());
    }

    /** The largest timestamp from the start offset on. */
    public long largestIn(RecordBatch batch) {
        long largest = RecordBatch.NO_TIMESTAMP;
        try (RecordCursor cursor = batch.records()) {
            while (cursor.next()) {
                if (cursor.offset() >= startOffset) {
                    largest = Math.max(largest, cursor.timestamp());
                }
            }
        }
        return largest;
    }

    /** For a batch whose largest timestamp is at least this time. */
    public @Nullable TimedOffset firstMatchIn(RecordBatch batch, long time) {
        if (batch.isControl()) { // Its record's timestamp may be a delete horizon.
            return new TimedOffset(batch.baseOffset(), batch.maxTimestamp(), batch.leaderEpoch());
        }
        try (RecordCursor cursor = batch.records()) {
            while (cursor.next()) {
                if (cursor.offset() >= startOffset && cursor.timestamp() >= time) {
                    return new TimedOffset(cursor.offset(), cursor.timestamp(), batch.leaderEpoch());
                }
            }
        }
        return null;
    }
}
