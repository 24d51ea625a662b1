package io.millrace.storage.producer;

import io.millrace.records.RecordBatch;
import java.nio.ByteBuffer;

/**
 * Bounds on the batches of producers that were evicted to save memory. A retry repeats its original byte for byte, so a
 * batch outside any one bound is not a retry by an evicted producer, whatever the clocks say.
 *
 * @param highestTimestamp of the base timestamps, which the broker never changes
 * @param firstWriteMs the earliest of the producers' last writes, by the broker's clock
 * @param lastWriteMs the latest of those writes
 */
public record EvictedBatches(
        long lowestId,
        long highestId,
        short highestEpoch,
        int highestSequence,
        long highestTimestamp,
        long lowestOffset,
        long firstWriteMs,
        long lastWriteMs) {
    static final int BYTES = 6 * Long.BYTES + Short.BYTES + Integer.BYTES;

    public boolean mayInclude(RecordBatch batch) {
        return batch.producerId() >= lowestId
                && batch.producerId() <= highestId
                && batch.producerEpoch() <= highestEpoch
                && batch.baseSequence() >= 0
                && batch.baseSequence() <= highestSequence
                && batch.baseTimestamp() <= highestTimestamp;
    }

    boolean hasExpired(long nowMs, long expirationMs) {
        return nowMs - lastWriteMs >= expirationMs;
    }

    EvictedBatches with(EvictedBatches other) {
        return new EvictedBatches(
                Math.min(lowestId, other.lowestId),
                Math.max(highestId, other.highestId),
                (short) Math.max(highestEpoch, other.highestEpoch),
                Math.max(highestSequence, other.highestSequence),
                Math.max(highestTimestamp, other.highestTimestamp),
                Math.min(lowestOffset, other.lowestOffset),
                Math.min(firstWriteMs, other.firstWriteMs),
                Math.max(lastWriteMs, other.lastWriteMs));
    }

    void writeTo(ByteBuffer out) {
        out.putLong(lowestId).putLong(highestId).putShort(highestEpoch).putInt(highestSequence);
        out.putLong(highestTimestamp)
                .putLong(lowestOffset)
                .putLong(firstWriteMs)
                .putLong(lastWriteMs);
    }

    static EvictedBatches readFrom(ByteBuffer in) {
        return new EvictedBatches(
                in.getLong(),
                in.getLong(),
                in.getShort(),
                in.getInt(),
                in.getLong(),
                in.getLong(),
                in.getLong(),
                in.getLong());
    }
}
