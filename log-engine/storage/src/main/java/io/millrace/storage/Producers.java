package io.millrace.storage;

import io.millrace.records.RecordBatch;
import io.millrace.storage.SequenceVerdict.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The producers that have lately written to one partition, and their transactions there. For the log's owner, but any
 * thread may have it forget producers without a transaction; those are guarded by its lock.
 */
final class Producers {
    /** Beyond it, the two closest in time count as one. */
    private static final int MAX_FORGOTTEN_GROUPS = 8;

    /** Producers whose last writes are so close together are forgotten as one group. */
    private static final long FORGOTTEN_GROUP_MS = 60_000;
    /** These are never forgotten, so a batch that would open one more is refused. */
    static final int MAX_OPEN_TRANSACTIONS = 10_000;

    private final ProducerMemory memory;
    private Map<Long, ProducerHistory> longestSilentFirst = new LinkedHashMap<>();
    private final Map<Long, ProducerHistory> oldestTransactionFirst = new LinkedHashMap<>();
    private final EndedTransactions ended = new EndedTransactions();
    private final List<ForgottenBatches> forgotten = new ArrayList<>(0);
    private long silentBytes;
    private long transactionBytes;
    private int peakSilentCount;
    private boolean isCharged;

    Producers(ProducerMemory memory) {
        this.memory = memory;
    }

    /** Counts against the node's memory from now on. Until then it is bounded only as one log. */
    void charge() {
        synchronized (this) {
            isCharged = true;
            memory.charge(silentBytes, transactionBytes);
        }
        memory.add(this);
        memory.reclaimIfFull();
    }

    void release() {
        memory.remove(this);
        synchronized (this) {
            if (isCharged) {
                memory.charge(-silentBytes, -transactionBytes);
            }
            isCharged = false;
        }
    }

    synchronized SequenceVerdict check(RecordBatch batch, long nowMs, long expirationMs) {
        if (!batch.hasProducerId()) {
            return SequenceVerdict.ACCEPT;
        }
        ProducerHistory history = oldestTransactionFirst.get(batch.producerId());
        if (history != null) {
            return history.check(batch);
        }
        if (batch.isTransactional()
                && !batch.isControl()
                && (oldestTransactionFirst.size() >= MAX_OPEN_TRANSACTIONS || !memory.hasRoomForTransaction())) {
            return SequenceVerdict.of(Kind.TOO_MANY_TRANSACTIONS);
        }
        history = longestSilentFirst.get(batch.producerId());
        if (history != null && !history.hasExpired(nowMs, expirationMs)) {
            return history.check(batch);
        }
        for (ForgottenBatches group : forgotten) {
            if (group.mayInclude(batch) && !group.hasExpired(nowMs, expirationMs)) {
                return SequenceVerdict.of(Kind.MAY_BE_FORGOTTEN);
            }
        }
        return batch.baseSequence() <= 0 ? SequenceVerdict.ACCEPT : SequenceVerdict.of(Kind.UNKNOWN_PRODUCER);
    }

    void add(RecordBatch batch, long nowMs, long expirationMs) {
        if (addAndMeasure(batch, nowMs, expirationMs)) {
            memory.reclaimIfFull();
        }
    }

    synchronized long silentBytes() {
        return silentBytes;
    }

    synchronized long heapBytes() {
        return silentBytes + transactionBytes;
    }

    /** Forgets the longest silent producers until the rest take no more than this. */
    synchronized void shrinkTo(long maxBytes) {
        long before = silentBytes;
        forgetBeyond(maxBytes);
        if (isCharged) {
            memory.charge(silentBytes - before, 0);
        }
    }

    /** The producers that were forgotten and have not expired. */
    synchronized List<ForgottenBatches> forgotten(long nowMs, long expirationMs) {
        return forgotten.stream()
                .filter(group -> !group.hasExpired(nowMs, expirationMs))
                .toList();
    }

    boolean hasOpenTransaction(long producerId, short epoch) {
        ProducerHistory history = oldestTransactionFirst.get(producerId);
        return history != null && history.epoch() == epoch;
    }

    synchronized @Nullable ActiveProducer describe(long producerId) {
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

    synchronized List<ActiveProducer> describe(long nowMs, long expirationMs) {
        return all().filter(each -> !each.getValue().hasExpired(nowMs, expirationMs))
                .map(each -> each.getValue().describe(each.getKey()))
                .toList();
    }

    /** The base offsets, sorted, of the batches from which a replay learns all about the producers still known. */
    synchronized long[] rememberedOffsets(long nowMs, long expirationMs) {
        return all().map(Map.Entry::getValue)
                .filter(history -> !history.hasExpired(nowMs, expirationMs))
                .flatMapToLong(ProducerHistory::rememberedOffsets)
                .sorted()
                .toArray();
    }

    List<ActiveProducer> openTransactions() {
        return oldestTransactionFirst.entrySet().stream()
                .map(each -> each.getValue().describe(each.getKey()))
                .toList();
    }

    Set<Long> inTransaction() {
        return Set.copyOf(oldestTransactionFirst.keySet());
    }

    synchronized int encodedBytes() {
        return 2 * Integer.BYTES
                + forgotten.size() * ForgottenBatches.BYTES
                + ended.encodedBytes()
                + all().mapToInt(each ->
                                2 * Long.BYTES + each.getValue().encodedBytes() + ProducerHistory.TRANSACTION_BYTES)
                        .sum();
    }

    synchronized void writeTo(ByteBuffer out) {
        out.putInt(longestSilentFirst.size() + oldestTransactionFirst.size());
        all().forEach(each -> each.getValue().writeTo(out.putLong(each.getKey())));
        all().forEach(each -> each.getValue().writeTransactionTo(out));
        ended.writeTo(out);
        all().forEach(each -> out.putLong(each.getValue().highestBaseTimestamp()));
        out.putInt(forgotten.size());
        forgotten.forEach(group -> group.writeTo(out));
    }

    synchronized void readFrom(ByteBuffer in) {
        var histories = new LinkedHashMap<Long, ProducerHistory>();
        for (int left = in.getInt(); left > 0; left--) {
            histories.put(in.getLong(), ProducerHistory.readFrom(in));
        }
        if (in.hasRemaining()) { // Version 1 ends here.
            histories.values().forEach(history -> history.readTransactionFrom(in));
            ended.readFrom(in);
        }
        if (in.hasRemaining()) { // The first release ends here, and ignores the rest.
            histories.values().forEach(history -> history.setHighestBaseTimestamp(in.getLong()));
            for (int left = in.getInt(); left > 0; left--) {
                forgotten.add(ForgottenBatches.readFrom(in));
            }
        }
        histories.forEach((id, history) -> {
            put(id, history);
            count(history, 1);
        });
        forgetBeyond(memory.maxBytesPerLog());
    }

    /** Returns whether it has taken more of the node's memory. */
    private synchronized boolean addAndMeasure(RecordBatch batch, long nowMs, long expirationMs) {
        long silentBefore = silentBytes;
        long transactionsBefore = transactionBytes;
        if (batch.hasProducerId()) {
            addToHistory(batch, nowMs);
        }
        forgetExpired(nowMs, expirationMs);
        forgetBeyond(memory.maxBytesPerLog());
        if (!isCharged || (silentBytes == silentBefore && transactionBytes == transactionsBefore)) {
            return false;
        }
        memory.charge(silentBytes - silentBefore, transactionBytes - transactionsBefore);
        return heapBytes() > silentBefore + transactionsBefore;
    }

    private void addToHistory(RecordBatch batch, long nowMs) {
        Long id = batch.producerId();
        ProducerHistory history = oldestTransactionFirst.get(id);
        if (history == null) {
            history = longestSilentFirst.remove(id);
        } else if (batch.isControl()) {
            oldestTransactionFirst.remove(id);
            ended.add(history.transactionStartOffset(), batch.baseOffset());
        }
        if (history == null) {
            history = new ProducerHistory();
        } else {
            count(history, -1);
        }
        history.add(batch, nowMs);
        put(id, history);
        count(history, 1);
    }

    private void count(ProducerHistory history, int sign) {
        if (history.isInTransaction()) {
            transactionBytes += (long) sign * history.heapBytes();
        } else {
            silentBytes += (long) sign * history.heapBytes();
        }
    }

    private Stream<Map.Entry<Long, ProducerHistory>> all() {
        return Stream.concat(longestSilentFirst.entrySet().stream(), oldestTransactionFirst.entrySet().stream());
    }

    private void put(Long id, ProducerHistory history) {
        (history.isInTransaction() ? oldestTransactionFirst : longestSilentFirst).put(id, history);
    }

    private void forgetExpired(long nowMs, long expirationMs) {
        for (Iterator<ProducerHistory> histories = longestSilentFirst.values().iterator(); histories.hasNext(); ) {
            ProducerHistory history = histories.next();
            if (!history.hasExpired(nowMs, expirationMs)) {
                break;
            }
            histories.remove();
            count(history, -1);
        }
        if (!forgotten.isEmpty() && forgotten.get(0).hasExpired(nowMs, expirationMs)) {
            forgotten.remove(0);
        }
    }

    private void forgetBeyond(long maxBytes) {
        peakSilentCount = Math.max(peakSilentCount, longestSilentFirst.size());
        while (silentBytes > maxBytes) {
            var oldest = longestSilentFirst.entrySet().iterator().next();
            ForgottenBatches batches = oldest.getValue().toForgotten(oldest.getKey());
            count(oldest.getValue(), -1);
            longestSilentFirst.remove(oldest.getKey());
            if (batches != null) {
                noteForgotten(batches);
            }
        }
        // A map's table never shrinks by itself.
        if (peakSilentCount > 4 * longestSilentFirst.size() + 16) {
            longestSilentFirst = new LinkedHashMap<>(longestSilentFirst);
            peakSilentCount = 0;
        }
    }

    private void noteForgotten(ForgottenBatches batches) {
        int last = forgotten.size() - 1;
        if (last >= 0 && batches.lastWriteMs() - forgotten.get(last).firstWriteMs() < FORGOTTEN_GROUP_MS) {
            forgotten.set(last, forgotten.get(last).with(batches));
            return;
        }
        forgotten.add(batches);
        if (forgotten.size() > MAX_FORGOTTEN_GROUPS) {
            int closest = IntStream.rangeClosed(0, last)
                    .boxed()
                    .min(Comparator.comparingLong(at -> forgotten.get(at + 1).lastWriteMs()
                            - forgotten.get(at).firstWriteMs()))
                    .orElseThrow();
            ForgottenBatches next = forgotten.remove(closest + 1);
            forgotten.set(closest, forgotten.get(closest).with(next));
        }
    }
}
