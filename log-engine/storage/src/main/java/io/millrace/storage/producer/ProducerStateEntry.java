package io.millrace.storage.producer;

import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.storage.producer.SequenceVerdict.Kind;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One producer's state in one partition: its last five batches, all of its current epoch, and its open transaction. */
final class ProducerStateEntry {
    /** As many as a Kafka producer may have in flight. */
    private static final int MAX_BATCHES = 5;

    static final int TRANSACTION_BYTES = 3 * Long.BYTES + Integer.BYTES;

    private static final int BATCH_BYTES = 2 * Integer.BYTES + 3 * Long.BYTES;

    /**
     * This object (88), its array's header (16), and up to four slots (12 each) in {@link OrderedProducers}, rounded
     * up.
     */
    private static final int FIXED_HEAP_BYTES = 160;

    private static final int SEQUENCES = 0;
    private static final int BASE_OFFSET = 1;
    private static final int NEXT_OFFSET = 2;
    private static final int TIMESTAMP = 3;
    private static final int BATCH_LONGS = 4;
    private static final long[] NO_BATCHES = {};

    /** The neighbours in {@link OrderedProducers}, which alone sets them. */
    @Nullable
    ProducerStateEntry previous;

    @Nullable
    ProducerStateEntry next;

    private final long producerId;

    /** Oldest first, each as the four fields above. It grows only as far as it is used. */
    private long[] batches = NO_BATCHES;

    private int count;
    private long highestBaseTimestamp = Long.MIN_VALUE;
    private short epoch;
    private long lastWriteMs;
    private long lastTimestamp = RecordBatch.NO_TIMESTAMP;
    private long transactionStartOffset = -1;
    private long lastMarkerOffset = -1;
    private int coordinatorEpoch = -1;

    ProducerStateEntry(long producerId) {
        this.producerId = producerId;
    }

    long producerId() {
        return producerId;
    }

    /** By the broker's clock, since a client's may say anything. */
    boolean hasExpired(long nowMs, long expirationMs) {
        return !isInTransaction() && nowMs - lastWriteMs >= expirationMs;
    }

    int heapBytes() {
        return FIXED_HEAP_BYTES + batches.length * Long.BYTES;
    }

    /**
     * The bounds to keep when this producer is evicted. Null if no batch has a sequence number, so that none can be
     * retried.
     */
    @Nullable
    EvictedBatches toEvicted() {
        if (count == 0) {
            return null;
        }
        int highestSequence = Math.max(baseSequence(0), baseSequence(count - 1));
        return new EvictedBatches(
                producerId,
                producerId,
                epoch,
                highestSequence,
                highestBaseTimestamp,
                field(0, BASE_OFFSET),
                lastWriteMs,
                lastWriteMs);
    }

    long highestBaseTimestamp() {
        return highestBaseTimestamp;
    }

    void setHighestBaseTimestamp(long timestamp) {
        highestBaseTimestamp = timestamp;
    }

    short epoch() {
        return epoch;
    }

    boolean isInTransaction() {
        return transactionStartOffset >= 0;
    }

    long transactionStartOffset() {
        return transactionStartOffset;
    }

    ActiveProducer describe() {
        int lastSequence = count == 0 ? -1 : lastSequence(count - 1);
        return new ActiveProducer(
                producerId, epoch, lastSequence, lastTimestamp, coordinatorEpoch, transactionStartOffset);
    }

    /** The base offsets of the batches from which a replay rebuilds this entry. */
    LongStream rememberedOffsets() {
        return LongStream.concat(
                IntStream.range(0, count).mapToLong(at -> field(at, BASE_OFFSET)), LongStream.of(lastMarkerOffset));
    }

    SequenceVerdict check(RecordBatch batch) {
        if (batch.producerEpoch() < epoch) {
            return SequenceVerdict.of(Kind.STALE_EPOCH);
        }
        if (batch.isControl()) {
            return Marker.of(batch).coordinatorEpoch() < coordinatorEpoch
                    ? SequenceVerdict.of(Kind.STALE_COORDINATOR)
                    : SequenceVerdict.ACCEPT;
        }
        SequenceVerdict verdict = batch.baseSequence() < 0 ? SequenceVerdict.ACCEPT : checkSequence(batch);
        return verdict.kind() == Kind.ACCEPT && isInTransaction() && !batch.isTransactional()
                ? SequenceVerdict.of(Kind.OUTSIDE_TRANSACTION)
                : verdict;
    }

    void add(RecordBatch batch, long nowMs) {
        if (batch.producerEpoch() != epoch) {
            count = 0;
            epoch = batch.producerEpoch();
        }
        if (batch.baseSequence() >= 0) {
            remember(batch);
        }
        if (batch.isControl()) {
            coordinatorEpoch = Marker.of(batch).coordinatorEpoch();
            lastMarkerOffset = batch.baseOffset();
            transactionStartOffset = -1;
        } else if (batch.isTransactional() && !isInTransaction()) {
            transactionStartOffset = batch.baseOffset();
        }
        lastTimestamp = batch.maxTimestamp();
        lastWriteMs = nowMs;
    }

    int encodedBytes() {
        return Short.BYTES + 2 * Long.BYTES + Byte.BYTES + count * BATCH_BYTES;
    }

    void writeTo(ByteBuffer out) {
        out.putLong(producerId).putShort(epoch).putLong(lastWriteMs).put((byte) count);
        for (int at = 0; at < count * BATCH_LONGS; at++) {
            out.putLong(batches[at]);
        }
    }

    static ProducerStateEntry readFrom(ByteBuffer in) {
        var entry = new ProducerStateEntry(in.getLong());
        entry.epoch = in.getShort();
        entry.lastWriteMs = in.getLong();
        entry.count = in.get();
        entry.batches = new long[entry.count * BATCH_LONGS];
        Arrays.setAll(entry.batches, at -> in.getLong());
        for (int at = 0; at < entry.count; at++) {
            entry.highestBaseTimestamp = Math.max(entry.highestBaseTimestamp, entry.field(at, TIMESTAMP));
        }
        return entry;
    }

    void writeTransactionTo(ByteBuffer out) {
        out.putLong(lastTimestamp)
                .putLong(transactionStartOffset)
                .putLong(lastMarkerOffset)
                .putInt(coordinatorEpoch);
    }

    void readTransactionFrom(ByteBuffer in) {
        lastTimestamp = in.getLong();
        transactionStartOffset = in.getLong();
        lastMarkerOffset = in.getLong();
        coordinatorEpoch = in.getInt();
    }

    private SequenceVerdict checkSequence(RecordBatch batch) {
        if (batch.producerEpoch() > epoch || count == 0) {
            return expect(0, batch);
        }
        for (int at = 0; at < count; at++) {
            if (baseSequence(at) == batch.baseSequence() && lastSequence(at) == batch.lastSequence()) {
                return new SequenceVerdict(
                        Kind.DUPLICATE, field(at, BASE_OFFSET), field(at, NEXT_OFFSET), field(at, TIMESTAMP));
            }
        }
        return expect((lastSequence(count - 1) + 1) & Integer.MAX_VALUE, batch);
    }

    private void remember(RecordBatch batch) {
        // The sequence jumps if the leader had evicted the producer, or compaction removed the batches before this one.
        if (checkSequence(batch).kind() != Kind.ACCEPT) {
            count = 0;
        } else if (count == MAX_BATCHES) {
            count--;
            System.arraycopy(batches, BATCH_LONGS, batches, 0, count * BATCH_LONGS);
        }
        int start = count++ * BATCH_LONGS;
        if (start == batches.length) {
            batches = Arrays.copyOf(batches, start + BATCH_LONGS);
        }
        batches[start + SEQUENCES] = (long) batch.baseSequence() << Integer.SIZE | batch.lastSequence();
        batches[start + BASE_OFFSET] = batch.baseOffset();
        batches[start + NEXT_OFFSET] = batch.nextOffset();
        batches[start + TIMESTAMP] = batch.maxTimestamp();
        highestBaseTimestamp = Math.max(highestBaseTimestamp, batch.baseTimestamp());
    }

    private int baseSequence(int batch) {
        return (int) (field(batch, SEQUENCES) >> Integer.SIZE);
    }

    private int lastSequence(int batch) {
        return (int) field(batch, SEQUENCES);
    }

    private long field(int batch, int field) {
        return batches[batch * BATCH_LONGS + field];
    }

    private static SequenceVerdict expect(int sequence, RecordBatch batch) {
        return batch.baseSequence() == sequence ? SequenceVerdict.ACCEPT : SequenceVerdict.of(Kind.OUT_OF_ORDER);
    }
}
