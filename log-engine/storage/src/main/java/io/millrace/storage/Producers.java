package io.millrace.storage;

import io.millrace.records.RecordBatch;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** The idempotent producers that have lately written to one partition. */
final class Producers {
    /** Beyond it, the one that has been silent longest is forgotten. */
    static final int MAX_PRODUCERS = 10_000;

    private final Map<Long, ProducerHistory> longestSilentFirst = new LinkedHashMap<>();

    SequenceVerdict check(RecordBatch batch, long nowMs, long expirationMs) {
        if (!batch.hasProducerId()) {
            return SequenceVerdict.ACCEPT;
        }
        ProducerHistory history = longestSilentFirst.get(batch.producerId());
        if (history != null && nowMs - history.lastWriteMs() < expirationMs) {
            return history.check(batch);
        }
        return batch.baseSequence() == 0
                ? SequenceVerdict.ACCEPT
                : SequenceVerdict.of(SequenceVerdict.Kind.UNKNOWN_PRODUCER);
    }

    void add(RecordBatch batch, long nowMs, long expirationMs) {
        if (batch.hasProducerId()) {
            Long id = batch.producerId();
            ProducerHistory history =
                    Objects.requireNonNullElseGet(longestSilentFirst.remove(id), ProducerHistory::new);
            history.add(batch, nowMs);
            longestSilentFirst.put(id, history);
        }
        forgetSilent(nowMs, expirationMs);
    }

    int encodedBytes() {
        return Integer.BYTES
                + longestSilentFirst.values().stream()
                        .mapToInt(history -> Long.BYTES + history.encodedBytes())
                        .sum();
    }

    void writeTo(ByteBuffer out) {
        out.putInt(longestSilentFirst.size());
        longestSilentFirst.forEach((id, history) -> history.writeTo(out.putLong(id)));
    }

    void readFrom(ByteBuffer in) {
        for (int left = in.getInt(); left > 0; left--) {
            longestSilentFirst.put(in.getLong(), ProducerHistory.readFrom(in));
        }
    }

    private void forgetSilent(long nowMs, long expirationMs) {
        Iterator<ProducerHistory> histories = longestSilentFirst.values().iterator();
        while (histories.hasNext()) {
            if (nowMs - histories.next().lastWriteMs() < expirationMs && longestSilentFirst.size() <= MAX_PRODUCERS) {
                return;
            }
            histories.remove();
        }
    }
}
