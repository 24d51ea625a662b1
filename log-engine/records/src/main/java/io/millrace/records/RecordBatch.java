package io.millrace.records;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * One batch, read in place from a big-endian buffer whose position and limit are never touched.
 *
 * <pre>
 *  0 base offset       int64
 *  8 length            int32   of all that follows
 * 12 leader epoch      int32
 * 16 magic             int8    2
 * 17 CRC-32C           int32   of all that follows
 * 21 attributes        int16   bits 0-2 codec, 3 append time, 4 transactional, 5 control, 6 delete horizon
 * 23 last offset delta int32
 * 27 base timestamp    int64
 * 35 max timestamp     int64
 * 43 producer id       int64
 * 51 producer epoch    int16
 * 53 base sequence     int32
 * 57 record count      int32
 * 61 records, compressed as one stream
 * </pre>
 */
public final class RecordBatch {
    public static final int HEADER_BYTES = 61;
    public static final long NO_TIMESTAMP = -1;

    /** The leading bytes that the CRC leaves out. */
    public static final int UNCHECKED_BYTES = 21;

    /** The base offset and the length, which the length does not count. */
    static final int PREFIX_BYTES = 12;

    static final byte CURRENT_MAGIC = 2;

    static final int LENGTH = 8;
    static final int LEADER_EPOCH = 12;
    static final int MAGIC = 16;
    static final int CRC = 17;
    static final int ATTRIBUTES = 21;
    static final int LAST_OFFSET_DELTA = 23;
    static final int BASE_TIMESTAMP = 27;
    static final int MAX_TIMESTAMP = 35;
    static final int PRODUCER_ID = 43;
    static final int PRODUCER_EPOCH = 51;
    static final int BASE_SEQUENCE = 53;
    static final int RECORD_COUNT = 57;

    static final int TRANSACTIONAL_BIT = 0x10;
    static final int CONTROL_BIT = 0x20;
    static final int DELETE_HORIZON_BIT = 0x40;

    private static final int CODEC_BITS = 0x07;
    private static final int APPEND_TIME_BIT = 0x08;

    private final ByteBuffer buffer;
    private final int start;

    private RecordBatch(ByteBuffer buffer, int start) {
        this.buffer = buffer;
        this.start = start;
    }

    /** Checks nothing. The header's fields can be read even if the buffer holds no more than the header. */
    public static RecordBatch at(ByteBuffer bytes, int position) {
        return new RecordBatch(bytes, position);
    }

    /** Whether this looks like the header of a batch that ends within so many bytes. Safe on garbage. */
    public boolean isWholeWithin(long availableBytes) {
        return availableBytes >= HEADER_BYTES
                && magic() == CURRENT_MAGIC
                && sizeInBytes() >= HEADER_BYTES
                && sizeInBytes() <= availableBytes
                && lastOffsetDelta() >= 0;
    }

    public int sizeInBytes() {
        return PREFIX_BYTES + buffer.getInt(start + LENGTH);
    }

    public long baseOffset() {
        return buffer.getLong(start);
    }

    public long lastOffset() {
        return baseOffset() + lastOffsetDelta();
    }

    public long nextOffset() {
        return lastOffset() + 1;
    }

    public int leaderEpoch() {
        return buffer.getInt(start + LEADER_EPOCH);
    }

    public int recordCount() {
        return buffer.getInt(start + RECORD_COUNT);
    }

    /** For a batch that has not been validated, and may be cut short or name an unknown codec. */
    public static boolean isCompressed(ByteBuffer bytes) {
        return bytes.remaining() >= HEADER_BYTES && (at(bytes, bytes.position()).attributes() & CODEC_BITS) != 0;
    }

    public Compression compression() {
        return Compression.withId(attributes() & CODEC_BITS);
    }

    public TimestampType timestampType() {
        return (attributes() & APPEND_TIME_BIT) == 0 ? TimestampType.CREATE_TIME : TimestampType.LOG_APPEND_TIME;
    }

    public long maxTimestamp() {
        return buffer.getLong(start + MAX_TIMESTAMP);
    }

    public long producerId() {
        return buffer.getLong(start + PRODUCER_ID);
    }

    public short producerEpoch() {
        return buffer.getShort(start + PRODUCER_EPOCH);
    }

    public int baseSequence() {
        return buffer.getInt(start + BASE_SEQUENCE);
    }

    /** Sequence numbers wrap from Integer.MAX_VALUE to 0. Returns -1 for a batch without sequence numbers. */
    public int lastSequence() {
        return baseSequence() < 0 ? -1 : (baseSequence() + lastOffsetDelta()) & Integer.MAX_VALUE;
    }

    public boolean hasProducerId() {
        return producerId() >= 0;
    }

    public boolean isTransactional() {
        return (attributes() & TRANSACTIONAL_BIT) != 0;
    }

    public boolean isControl() {
        return (attributes() & CONTROL_BIT) != 0;
    }

    /** Whether this is an empty batch that only covers the offsets of batches that compaction has removed. */
    public boolean isGap() {
        return recordCount() == 0 && !hasProducerId();
    }

    /** Whether compaction has changed this batch since it was written. */
    public boolean isCompacted() {
        return recordCount() <= lastOffsetDelta() || deleteHorizon() != NO_TIMESTAMP;
    }

    /** The time from which compaction may remove this marker, or -1. */
    public long deleteHorizon() {
        return (attributes() & DELETE_HORIZON_BIT) == 0 ? NO_TIMESTAMP : baseTimestamp();
    }

    public int storedCrc() {
        return buffer.getInt(start + CRC);
    }

    public boolean isCrcValid() {
        return storedCrc() == computeCrc();
    }

    /** A view of exactly this batch. */
    public ByteBuffer bytes() {
        return buffer.slice(start, sizeInBytes());
    }

    public RecordCursor records() {
        return records(() -> {});
    }

    /** {@code checkpoint} runs before each piece is decompressed, and may throw to end the reading. */
    public RecordCursor records(Runnable checkpoint) {
        return new RecordCursor(this, checkpoint);
    }

    /** Assigns the base offset and the leader epoch. The CRC covers neither field. */
    public void stamp(long baseOffset, int leaderEpoch) {
        buffer.putLong(start, baseOffset).putInt(start + LEADER_EPOCH, leaderEpoch);
    }

    /** A copy of this batch with another producer id, producer epoch and base sequence. */
    public RecordBatch withProducer(long id, short epoch, int baseSequence) {
        var copy = at(ByteBuffer.allocate(sizeInBytes()).put(0, bytes(), 0, sizeInBytes()), 0);
        copy.buffer.putLong(PRODUCER_ID, id).putShort(PRODUCER_EPOCH, epoch).putInt(BASE_SEQUENCE, baseSequence);
        copy.seal();
        return copy;
    }

    /** Adds to the producer id in place, if the batch has one. */
    public void shiftProducerId(long shift) {
        if (hasProducerId()) {
            buffer.putLong(start + PRODUCER_ID, producerId() + shift);
            seal();
        }
    }

    /** Sets the LogAppendTime of every record (KIP-32). */
    public void stampAppendTime(long nowMs) {
        buffer.putShort(start + ATTRIBUTES, (short) (attributes() | APPEND_TIME_BIT));
        setMaxTimestamp(nowMs);
    }

    /** Undoes {@link #stampAppendTime} as far as Kafka needs to take the batch from a producer. */
    public void clearAppendTime() {
        if (timestampType() == TimestampType.LOG_APPEND_TIME) {
            buffer.putShort(start + ATTRIBUTES, (short) (attributes() & ~APPEND_TIME_BIT));
            seal();
        }
    }

    void setMaxTimestamp(long timestamp) {
        buffer.putLong(start + MAX_TIMESTAMP, timestamp);
        seal();
    }

    /** Completes a batch whose records, in this codec, reach to the buffer's limit. */
    void sealAs(Compression compression) {
        buffer.putInt(start + LENGTH, buffer.limit() - start - PREFIX_BYTES);
        buffer.putShort(start + ATTRIBUTES, (short) ((attributes() & ~CODEC_BITS) | compression.id()));
        seal();
    }

    byte magic() {
        return buffer.get(start + MAGIC);
    }

    int lastOffsetDelta() {
        return buffer.getInt(start + LAST_OFFSET_DELTA);
    }

    public long baseTimestamp() {
        return buffer.getLong(start + BASE_TIMESTAMP);
    }

    /** The records as stored. */
    ByteBuffer payload() {
        return buffer.slice(start + HEADER_BYTES, sizeInBytes() - HEADER_BYTES);
    }

    short attributes() {
        return buffer.getShort(start + ATTRIBUTES);
    }

    private void seal() {
        buffer.putInt(start + CRC, computeCrc());
    }

    private int computeCrc() {
        var crc = new CRC32C();
        crc.update(buffer.slice(start + UNCHECKED_BYTES, sizeInBytes() - UNCHECKED_BYTES));
        return (int) crc.getValue();
    }
}
