package io.millrace.storage;

import io.millrace.records.RecordBatch;
import io.millrace.storage.SequenceVerdict.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/** One producer's latest batches in one partition, all of its current epoch. */
final class ProducerHistory {
    /** As many as a Kafka producer may have in flight. */
    private static final int MAX_BATCHES = 5;

    private static final int BATCH_BYTES = 2 * Integer.BYTES + 3 * Long.BYTES;

    private record Written(int baseSequence, int lastSequence, long baseOffset, long nextOffset, long timestamp) {}

    private final Deque<Written> batches = new ArrayDeque<>(MAX_BATCHES);
    private short epoch;
    private long lastWriteMs;

    /** By the broker's clock, since a client's may say anything. */
    long lastWriteMs() {
        return lastWriteMs;
    }

    SequenceVerdict check(RecordBatch batch) {
        if (batch.producerEpoch() < epoch) {
            return SequenceVerdict.of(Kind.STALE_EPOCH);
        }
        if (batch.producerEpoch() > epoch) {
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

    void add(RecordBatch batch, long nowMs) {
        // A batch out of step is in the log only if its leader had forgotten the producer. Every replica forgets too.
        if (batch.producerEpoch() != epoch
                || (!batches.isEmpty() && check(batch).kind() != Kind.ACCEPT)) {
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
        epoch = batch.producerEpoch();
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

    private static SequenceVerdict expect(int sequence, RecordBatch batch) {
        return batch.baseSequence() == sequence ? SequenceVerdict.ACCEPT : SequenceVerdict.of(Kind.OUT_OF_ORDER);
    }
}
