package io.millrace.records;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.function.Predicate;

/** What compaction makes of batches. Each keeps its offsets, epoch, producer and sequence numbers. */
public final class CompactedBatches {
    /** Our codec may pack the records less tightly than their producer's did. */
    private static final int MAX_GROWTH_BYTES = 16 << 20;

    private CompactedBatches() {}

    /** The batch itself if all its records pass, else a copy in the same codec with those that do. */
    public static RecordBatch filter(RecordBatch batch, Predicate<RecordCursor> keeps) {
        var kept = new BitSet();
        long maxTimestamp = RecordBatch.NO_TIMESTAMP;
        try (RecordCursor cursor = batch.records()) {
            for (int index = 0; cursor.next(); index++) {
                if (keeps.test(cursor)) {
                    kept.set(index);
                    maxTimestamp = Math.max(maxTimestamp, cursor.timestamp());
                }
            }
        }
        if (kept.cardinality() == batch.recordCount()) {
            return batch;
        }
        return kept.isEmpty() ? emptied(batch) : copy(batch, kept, maxTimestamp);
    }

    /** The header alone. */
    public static RecordBatch emptied(RecordBatch batch) {
        if (batch.recordCount() == 0) {
            return batch;
        }
        ByteBuffer header =
                ByteBuffer.allocate(RecordBatch.HEADER_BYTES).put(batch.bytes().limit(RecordBatch.HEADER_BYTES));
        return sealed(header.putInt(RecordBatch.RECORD_COUNT, 0).flip(), Compression.NONE);
    }

    /** A copy of a marker with its delete horizon, which takes the place of the base timestamp (KIP-534). */
    public static RecordBatch withDeleteHorizon(RecordBatch marker, long horizonMs) {
        ByteBuffer copy = ByteBuffer.allocate(marker.sizeInBytes())
                .put(marker.bytes())
                .putShort(RecordBatch.ATTRIBUTES, (short) (marker.attributes() | RecordBatch.DELETE_HORIZON_BIT))
                .putLong(RecordBatch.BASE_TIMESTAMP, horizonMs);
        return sealed(copy.flip(), Compression.NONE);
    }

    /** An empty batch that stands for removed ones, all of one leader epoch. */
    public static RecordBatch gap(long baseOffset, long nextOffset, int leaderEpoch, long maxTimestamp) {
        ByteBuffer header = ByteBuffer.allocate(RecordBatch.HEADER_BYTES)
                .put(RecordBatch.MAGIC, RecordBatch.CURRENT_MAGIC)
                .putInt(RecordBatch.LAST_OFFSET_DELTA, Math.toIntExact(nextOffset - 1 - baseOffset))
                .putLong(RecordBatch.BASE_TIMESTAMP, RecordBatch.NO_TIMESTAMP)
                .putLong(RecordBatch.MAX_TIMESTAMP, maxTimestamp)
                .putLong(RecordBatch.PRODUCER_ID, -1)
                .putShort(RecordBatch.PRODUCER_EPOCH, (short) -1)
                .putInt(RecordBatch.BASE_SEQUENCE, -1);
        RecordBatch gap = sealed(header, Compression.NONE);
        gap.stamp(baseOffset, leaderEpoch);
        return gap;
    }

    /** The base timestamp stays, so the records are copied byte for byte. */
    private static RecordBatch copy(RecordBatch batch, BitSet kept, long maxTimestamp) {
        var sink = new BatchSink((int) Math.min((long) batch.sizeInBytes() + MAX_GROWTH_BYTES, Integer.MAX_VALUE));
        sink.reserve(RecordBatch.HEADER_BYTES)
                .put(batch.bytes().limit(RecordBatch.HEADER_BYTES))
                .putLong(RecordBatch.MAX_TIMESTAMP, maxTimestamp)
                .putInt(RecordBatch.RECORD_COUNT, kept.cardinality());
        try (var records = new RecordInput(batch, () -> {});
                var out = new BufferedOutputStream(
                        Codecs.compress(batch.compression(), CompressionLevels.DEFAULT, sink))) {
            for (int index = 0; index < kept.length(); index++) {
                if (kept.get(index)) {
                    records.transferRecordTo(out);
                } else {
                    records.skip(records.readVarint());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Compressing in memory failed", e);
        }
        return sealed(sink.written().flip(), batch.compression());
    }

    private static RecordBatch sealed(ByteBuffer bytes, Compression compression) {
        var batch = RecordBatch.at(bytes, 0);
        batch.sealAs(compression);
        return batch;
    }
}
