package io.millrace.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects records into one batch, with base offset 0 and their own timestamps. */
public final class BatchBuilder {
    private static final int MAX_BYTES = Integer.MAX_VALUE - 8;

    /** Length, attributes, timestamp delta and offset delta, each at its longest. */
    private static final int MAX_RECORD_HEAD_BYTES = 5 + 1 + 10 + 5;

    private final Compression compression;
    private final BatchSink sink;
    private long producerId = -1;
    private short producerEpoch = -1;
    private int baseSequence = -1;
    private long baseTimestamp;
    private long maxTimestamp = RecordBatch.NO_TIMESTAMP;
    private int count;
    private int attributes;

    public BatchBuilder(Compression compression) {
        this(compression, new BatchSink(MAX_BYTES));
    }

    /** For a caller that accounts for memory: the buffer keeps this capacity while the records fit. */
    public BatchBuilder(Compression compression, int capacity) {
        this(compression, new BatchSink(capacity, MAX_BYTES));
    }

    private BatchBuilder(Compression compression, BatchSink sink) {
        this.compression = compression;
        this.sink = sink;
        sink.reserve(RecordBatch.HEADER_BYTES).position(RecordBatch.HEADER_BYTES);
    }

    public BatchBuilder producer(long id, short epoch, int baseSequence) {
        this.producerId = id;
        this.producerEpoch = epoch;
        this.baseSequence = baseSequence;
        return this;
    }

    /** Makes the batch part of its producer's transaction. */
    public BatchBuilder transactional() {
        attributes |= RecordBatch.TRANSACTIONAL_BIT;
        return this;
    }

    BatchBuilder control() {
        attributes |= RecordBatch.CONTROL_BIT;
        return this;
    }

    public BatchBuilder add(long timestamp, byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
        if (count == 0) {
            baseTimestamp = timestamp;
        }
        long timestampDelta = timestamp - baseTimestamp;
        long size = 1L + sizeOf(timestampDelta) + sizeOf(count) + sizeOf(key) + sizeOf(value) + sizeOf(headers);
        ByteBuffer out = sink.reserve(sizeOf(size) + size);
        put(out, size);
        out.put((byte) 0);
        put(out, timestampDelta);
        put(out, count);
        put(out, key);
        put(out, value);
        put(out, headers);
        maxTimestamp = Math.max(maxTimestamp, timestamp);
        count++;
        return this;
    }

    /** The most bytes that a record can add to a batch, whatever its place and timestamp. */
    public static long maxSizeOf(byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
        return MAX_RECORD_HEAD_BYTES + sizeOf(key) + sizeOf(value) + sizeOf(headers);
    }

    public int capacity() {
        return sink.written().capacity();
    }

    public void growTo(int capacity) {
        sink.growTo(capacity);
    }

    /** The size before compression. */
    public int sizeInBytes() {
        return sink.written().position();
    }

    public int count() {
        return count;
    }

    /** Ends the builder's use: the batch may share its buffer. */
    public RecordBatch build() {
        if (count == 0) {
            throw new IllegalStateException("A batch needs at least one record");
        }
        ByteBuffer bytes = sink.written()
                .slice(0, sizeInBytes())
                .putInt(RecordBatch.LEADER_EPOCH, -1)
                .put(RecordBatch.MAGIC, RecordBatch.CURRENT_MAGIC)
                .putShort(RecordBatch.ATTRIBUTES, (short) attributes)
                .putInt(RecordBatch.LAST_OFFSET_DELTA, count - 1)
                .putLong(RecordBatch.BASE_TIMESTAMP, baseTimestamp)
                .putLong(RecordBatch.MAX_TIMESTAMP, maxTimestamp)
                .putLong(RecordBatch.PRODUCER_ID, producerId)
                .putShort(RecordBatch.PRODUCER_EPOCH, producerEpoch)
                .putInt(RecordBatch.BASE_SEQUENCE, baseSequence)
                .putInt(RecordBatch.RECORD_COUNT, count);
        var plain = RecordBatch.at(bytes, 0);
        plain.sealAs(Compression.NONE);
        return compression == Compression.NONE
                ? plain
                : Codecs.recompress(plain, compression, CompressionLevels.DEFAULT, MAX_BYTES, () -> {});
    }

    private static int sizeOf(long number) {
        return (Long.SIZE - Long.numberOfLeadingZeros(zigzag(number) | 1) + 6) / 7;
    }

    private static long sizeOf(byte @Nullable [] bytes) {
        return bytes == null ? sizeOf(-1) : sizeOf(bytes.length) + (long) bytes.length;
    }

    private static long sizeOf(List<Header> headers) {
        long size = sizeOf(headers.size());
        for (Header header : headers) {
            size += sizeOf(header.key().getBytes(UTF_8)) + sizeOf(header.value());
        }
        return size;
    }

    private static void put(ByteBuffer out, long number) {
        long rest = zigzag(number);
        while ((rest & ~0x7FL) != 0) {
            out.put((byte) (rest | 0x80));
            rest >>>= 7;
        }
        out.put((byte) rest);
    }

    private static void put(ByteBuffer out, byte @Nullable [] bytes) {
        put(out, bytes == null ? -1 : bytes.length);
        if (bytes != null) {
            out.put(bytes);
        }
    }

    private static void put(ByteBuffer out, List<Header> headers) {
        put(out, headers.size());
        for (Header header : headers) {
            put(out, header.key().getBytes(UTF_8));
            put(out, header.value());
        }
    }

    private static long zigzag(long number) {
        return (number << 1) ^ (number >> 63);
    }
}
