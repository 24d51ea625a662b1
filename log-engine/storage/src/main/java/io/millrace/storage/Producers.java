package io.millrace.storage;

import io.millrace.records.RecordBatch;
import io.millrace.storage.SequenceVerdict.Kind;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The producers that have lately written to one partition, and their transactions there. */
final class Producers {
    /** Of those without an open transaction. Beyond it, the one that has been silent longest is forgotten. */
    static final int MAX_PRODUCERS = 10_000;
    /** These are never forgotten, so a batch that would open one more is refused. */
    static final int MAX_OPEN_TRANSACTIONS = 10_000;

    private final Map<Long, ProducerHistory> longestSilentFirst = new LinkedHashMap<>();
    private final Map<Long, ProducerHistory> oldestTransactionFirst = new LinkedHashMap<>();
    private final EndedTransactions ended = new EndedTransactions();

    SequenceVerdict check(RecordBatch batch, long nowMs, long expirationMs) {
        if (!batch.hasProducerId()) {
            return SequenceVerdict.ACCEPT;
        }
        ProducerHistory history = oldestTransactionFirst.get(batch.producerId());
        if (history != null) {
            return history.check(batch);
        }
        if (batch.isTransactional() && !batch.isControl() && oldestTransactionFirst.size() >= MAX_OPEN_TRANSACTIONS) {
            return SequenceVerdict.of(Kind.TOO_MANY_TRANSACTIONS);
        }
        history = longestSilentFirst.get(batch.producerId());
        if (history != null && !history.hasExpired(nowMs, expirationMs)) {
            return history.check(batch);
        }
        return batch.baseSequence() <= 0 ? SequenceVerdict.ACCEPT : SequenceVerdict.of(Kind.UNKNOWN_PRODUCER);
    }

    void add(RecordBatch batch, long nowMs, long expirationMs) {
        if (batch.hasProducerId()) {
            Long id = batch.producerId();
            ProducerHistory history = oldestTransactionFirst.get(id);
            if (history == null) {
                history = Objects.requireNonNullElseGet(longestSilentFirst.remove(id), ProducerHistory::new);
            } else if (batch.isControl()) {
                oldestTransactionFirst.remove(id);
                ended.add(history.transactionStartOffset(), batch.baseOffset());
            }
            history.add(batch, nowMs);
            put(id, history);
        }
        forgetSilent(nowMs, expirationMs);
    }

    boolean hasOpenTransaction(long producerId, short epoch) {
        ProducerHistory history = oldestTransactionFirst.get(producerId);
        return history != null && history.epoch() == epoch;
    }

    @Nullable
    ActiveProducer describe(long producerId) {
        ProducerHistory history = oldestTransactionFirst.getOrDefault(producerId, longestSilentFirst.get(producerId));
        return history == null ? null : history.describe(producerId);
    }

    void onHighWatermark(long offset) {
        ended.forgetBelow(offset);
    }

    /** Where the oldest transaction starts that has no marker below the high watermark, else the largest long. */
    long firstUnstableOffset() {
        return oldestTransactionFirst.isEmpty()
                ? ended.firstOffset()
                : Math.min(
                        ended.firstOffset(),
                        oldestTransactionFirst.values().iterator().next().transactionStartOffset());
    }

    List<ActiveProducer> describe(long nowMs, long expirationMs) {
        return all().filter(each -> !each.getValue().hasExpired(nowMs, expirationMs))
                .map(each -> each.getValue().describe(each.getKey()))
                .toList();
    }

    /** The base offsets, sorted, of the batches from which a replay learns all about the producers still known. */
    long[] rememberedOffsets(long nowMs, long expirationMs) {
        return all().map(Map.Entry::getValue)
                .filter(history -> !history.hasExpired(nowMs, expirationMs))
                .flatMapToLong(ProducerHistory::rememberedOffsets)
                .sorted()
                .toArray();
    }

    Set<Long> inTransaction() {
        return Set.copyOf(oldestTransactionFirst.keySet());
    }

    int encodedBytes() {
        return Integer.BYTES
                + ended.encodedBytes()
                + all().mapToInt(
                                each -> Long.BYTES + each.getValue().encodedBytes() + ProducerHistory.TRANSACTION_BYTES)
                        .sum();
    }

    void writeTo(ByteBuffer out) {
        out.putInt(longestSilentFirst.size() + oldestTransactionFirst.size());
        all().forEach(each -> each.getValue().writeTo(out.putLong(each.getKey())));
        all().forEach(each -> each.getValue().writeTransactionTo(out));
        ended.writeTo(out);
    }

    void readFrom(ByteBuffer in) {
        var histories = new LinkedHashMap<Long, ProducerHistory>();
        for (int left = in.getInt(); left > 0; left--) {
            histories.put(in.getLong(), ProducerHistory.readFrom(in));
        }
        if (in.hasRemaining()) { // Version 1 ends here.
            histories.values().forEach(history -> history.readTransactionFrom(in));
            ended.readFrom(in);
        }
        histories.forEach(this::put);
    }

    private Stream<Map.Entry<Long, ProducerHistory>> all() {
        return Stream.concat(longestSilentFirst.entrySet().stream(), oldestTransactionFirst.entrySet().stream());
    }

    private void put(Long id, ProducerHistory history) {
        (history.isInTransaction() ? oldestTransactionFirst : longestSilentFirst).put(id, history);
    }

    private void forgetSilent(long nowMs, long expirationMs) {
        Iterator<ProducerHistory> histories = longestSilentFirst.values().iterator();
        while (histories.hasNext()) {
            if (!histories.next().hasExpired(nowMs, expirationMs) && longestSilentFirst.size() <= MAX_PRODUCERS) {
                return;
            }
            histories.remove();
        }
    }
}
