package io.millrace.storage;

import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.storage.SequenceVerdict.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.LongStream;

/** One producer's latest batches in one partition, all of its current epoch, and its transaction there. */
final class ProducerHistory {
    /** As many as a Kafka producer may have in flight. */
    private static final int MAX_BATCHES = 5;

    static final int TRANSACTION_BYTES = 3 * Long.BYTES + Integer.BYTES;

    private static final int BATCH_BYTES = 2 * Integer.BYTES + 3 * Long.BYTES;

    private record Written(int baseSequence, int lastSequence, long baseOffset, long nextOffset, long timestamp) {}

    private final Deque<Written> batches = new ArrayDeque<>(MAX_BATCHES);
    private short epoch;
    private long lastWriteMs;
    private long lastTimestamp = RecordBatch.NO_TIMESTAMP;
    private long transactionStartOffset = -1;
    private long lastMarkerOffset = -1;
    private int coordinatorEpoch = -1;

    /** By the broker's clock, since a client's may say anything. */
    boolean hasExpired(long nowMs, long expirationMs) {
        return !isInTransaction() && nowMs - lastWriteMs >= expirationMs;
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

    ActiveProducer describe(long id) {
        int lastSequence = batches.isEmpty() ? -1 : batches.getLast().lastSequence();
        return new ActiveProducer(id, epoch, lastSequence, lastTimestamp, coordinatorEpoch, transactionStartOffset);
    }

    /** The batches from which a replay learns all that is known here. */
    LongStream rememberedOffsets() {
        return LongStream.concat(batches.stream().mapToLong(Written::baseOffset), LongStream.of(lastMarkerOffset));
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
            batches.clear();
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
        return Short.BYTES + Long.BYTES + Byte.BYTES + batches.size() * BATCH_BYTES;
    }

    void writeTo(ByteBuffer out) {
        out.putShort(epoch).putLong(lastWriteMs).put((byte) batches.size());
        for (Written batch : batches) {
            out.putInt(batch.baseSequence()).putInt(batch.lastSequence());
            out.putLong(batch.baseOffset()).putLong(batch.nextOffset()).putLong(batch.timestamp());
        }
    }

    static ProducerHistory readFrom(ByteBuffer in) {
        var history = new ProducerHistory();
        history.epoch = in.getShort();
        history.lastWriteMs = in.getLong();
        for (int left = in.get(); left > 0; left--) {
            history.batches.addLast(new Written(in.getInt(), in.getInt(), in.getLong(), in.getLong(), in.getLong()));
        }
        return history;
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
        if (batch.producerEpoch() > epoch || batches.isEmpty()) {
            return expect(0, batch);
        }
        for (Written earlier : batches) {
            if (earlier.baseSequence() == batch.baseSequence() && earlier.lastSequence() == batch.lastSequence()) {
                return new SequenceVerdict(
                        Kind.DUPLICATE, earlier.baseOffset(), earlier.nextOffset(), earlier.timestamp());
            }
        }
        return expect((batches.getLast().lastSequence() + 1) & Integer.MAX_VALUE, batch);
    }

    private void remember(RecordBatch batch) {
        // A batch is out of step if its leader had forgotten the producer, or compaction took those before it.
        if (checkSequence(batch).kind() != Kind.ACCEPT) {
            batches.clear();
        } else if (batches.size() == MAX_BATCHES) {
            batches.removeFirst();
        }
        batches.addLast(new Written(
                batch.baseSequence(),
                batch.lastSequence(),
                batch.baseOffset(),
                batch.nextOffset(),
                batch.maxTimestamp()));
    }

    private static SequenceVerdict expect(int sequence, RecordBatch batch) {
        return batch.baseSequence() == sequence ? SequenceVerdict.ACCEPT : SequenceVerdict.of(Kind.OUT_OF_ORDER);
    }
}
