package io.millrace.storage.segment;

import io.millrace.records.RecordBatch;

/**
 * A batch's leader epoch and CRC, which tell it from another batch at the same offset. It ties an index or snapshot to
 * the log that it was made from.
 */
public final class BatchFingerprint {
    private BatchFingerprint() {}

    public static long of(RecordBatch batch) {
        return (long) batch.leaderEpoch() << Integer.SIZE | Integer.toUnsignedLong(batch.storedCrc());
    }

    public static int epochOf(long mark) {
        return (int) (mark >> Integer.SIZE);
    }
}
