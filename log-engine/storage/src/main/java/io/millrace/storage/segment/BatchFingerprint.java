package io.millrace.storage.segment;

import io.millrace.records.RecordBatch;

/** Tells a batch from another at the same offset. It ties a side file to the log it was made from. */
public final class BatchFingerprint {
    private BatchFingerprint() {}

    public static long of(RecordBatch batch) {
        return (long) batch.leaderEpoch() << Integer.SIZE | Integer.toUnsignedLong(batch.storedCrc());
    }

    public static int epochOf(long mark) {
        return (int) (mark >> Integer.SIZE);
    }
}
