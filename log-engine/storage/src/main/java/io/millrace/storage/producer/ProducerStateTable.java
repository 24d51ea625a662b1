package io.millrace.storage.producer;

import io.millrace.records.RecordBatch;
import io.millrace.storage.producer.SequenceVerdict.Kind;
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
public final class ProducerStateTable {
    /** Beyond it, the two closest in time count as one. */
    private static final int MAX_EVICTED_GROUPS = 8;

    /** Producers whose last writes are so close together are forgotten as one group. */
    private static final long EVICTED_GROUP_MS = 60_000;
    /** These are never forgotten, so a batch that would open one more is refused. */
    public static final int MAX_OPEN_TRANSACTIONS = 10_000;

    private final ProducerMemory memory;
    private Map<Long, ProducerStateEntry> idleOldestFirst = new LinkedHashMap<>();
    private final Map<Long, ProducerStateEntry> oldestTransactionFirst = new LinkedHashMap<>();
    private final UnreplicatedTransactions ended = new UnreplicatedTransactions();
    private final List<EvictedBatches> evicted = new ArrayList<>(0);
    private long idleBytes;
    private long transactionBytes;
    private int peakIdleCount;
    private boolean isCharged;

    public ProducerStateTable(ProducerMemory memory) {
        this.memory = memory;
    }

    /** Counts against the node's memory from now on. Until then it is bounded only as one log. */
    public void charge() {
        synchronized (this) {
            isCharged = true;
            memory.charge(idleBytes, transactionBytes);
        }
        memory.add(this);
        memory.reclaimIfFull();
    }

    public void release() {
        memory.remove(this);
        synchronized (this) {
            if (isCharged) {
                memory.charge(-idleBytes, -transactionBytes);
            }
            isCharged = false;
        }
    }

    public synchronized SequenceVerdict check(RecordBatch batch, long nowMs, long expirationMs) {
        if (!batch.hasProducerId()) {
            return SequenceVerdict.ACCEPT;
        }
        ProducerStateEntry history = oldestTransactionFirst.get(batch.producerId());
        if (history != null) {
            return history.check(batch);
        }
        if (batch.isTransactional()
                && !batch.isControl()
                && (oldestTransactionFirst.size() >= MAX_OPEN_TRANSACTIONS || !memory.hasRoomForTransaction())) {
            return SequenceVerdict.of(Kind.TOO_MANY_TRANSACTIONS);
        }
        history = idleOldestFirst.get(batch.producerId());
        if (history != null && !history.hasExpired(nowMs, expirationMs)) {
            return history.check(batch);
        }
        for (EvictedBatches group : evicted) {
            if (group.mayInclude(batch) && !group.hasExpired(nowMs, expirationMs)) {
                return SequenceVerdict.of(Kind.MAY_BE_EVICTED);
            }
        }
        return batch.baseSequence() <= 0 ? SequenceVerdict.ACCEPT : SequenceVerdict.of(Kind.UNKNOWN_PRODUCER);
    }

    public void add(RecordBatch batch, long nowMs, long expirationMs) {
        if (addAndMeasure(batch, nowMs, expirationMs)) {
            memory.reclaimIfFull();
        }
    }

    synchronized long idleBytes() {
        return idleBytes;
    }

    public synchronized long heapBytes() {
        return idleBytes + transactionBytes;
    }

    /** Forgets the longest silent producers until the rest take no more than this. */
    synchronized void shrinkTo(long maxBytes) {
        long before = idleBytes;
        evictBeyond(maxBytes);
        if (isCharged) {
            memory.charge(idleBytes - before, 0);
        }
    }

    /** The producers that were forgotten and have not expired. */
    public synchronized List<EvictedBatches> evicted(long nowMs, long expirationMs) {
        return evicted.stream()
                .filter(group -> !group.hasExpired(nowMs, expirationMs))
                .toList();
    }

    public boolean hasOpenTransaction(long producerId, short epoch) {
        ProducerStateEntry history = oldestTransactionFirst.get(producerId);
        return history != null && history.epoch() == epoch;
    }

    public synchronized @Nullable ActiveProducer describe(long producerId) {
        ProducerStateEntry history = oldestTransactionFirst.getOrDefault(producerId, idleOldestFirst.get(producerId));
        return history == null ? null : history.describe(producerId);
    }

    public void onHighWatermark(long offset) {
        ended.forgetBelow(offset);
    }

    /** Where the oldest transaction starts that has no marker below the high watermark, else the largest long. */
    public long firstUnstableOffset() {
        return oldestTransactionFirst.isEmpty()
                ? ended.firstOffset()
                : Math.min(
                        ended.firstOffset(),
                        oldestTransactionFirst.values().iterator().next().transactionStartOffset());
    }

    public synchronized List<ActiveProducer> describe(long nowMs, long expirationMs) {
        return all().filter(each -> !each.getValue().hasExpired(nowMs, expirationMs))
                .map(each -> each.getValue().describe(each.getKey()))
                .toList();
    }

    /** The base offsets, sorted, of the batches from which a replay learns all about the producers still known. */
    public synchronized long[] rememberedOffsets(long nowMs, long expirationMs) {
        return all().map(Map.Entry::getValue)
                .filter(history -> !history.hasExpired(nowMs, expirationMs))
                .flatMapToLong(ProducerStateEntry::rememberedOffsets)
                .sorted()
                .toArray();
    }

    public List<ActiveProducer> openTransactions() {
        return oldestTransactionFirst.entrySet().stream()
                .map(each -> each.getValue().describe(each.getKey()))
                .toList();
    }

    public Set<Long> inTransaction() {
        return Set.copyOf(oldestTransactionFirst.keySet());
    }

    public synchronized int encodedBytes() {
        return 2 * Integer.BYTES
                + evicted.size() * EvictedBatches.BYTES
                + ended.encodedBytes()
                + all().mapToInt(each ->
                                2 * Long.BYTES + each.getValue().encodedBytes() + ProducerStateEntry.TRANSACTION_BYTES)
                        .sum();
    }

    public synchronized void writeTo(ByteBuffer out) {
        out.putInt(idleOldestFirst.size() + oldestTransactionFirst.size());
        all().forEach(each -> each.getValue().writeTo(out.putLong(each.getKey())));
        all().forEach(each -> each.getValue().writeTransactionTo(out));
        ended.writeTo(out);
        all().forEach(each -> out.putLong(each.getValue().highestBaseTimestamp()));
        out.putInt(evicted.size());
        evicted.forEach(group -> group.writeTo(out));
    }

    public synchronized void readFrom(ByteBuffer in) {
        var histories = new LinkedHashMap<Long, ProducerStateEntry>();
        for (int left = in.getInt(); left > 0; left--) {
            histories.put(in.getLong(), ProducerStateEntry.readFrom(in));
        }
        if (in.hasRemaining()) { // Version 1 ends here.
            histories.values().forEach(history -> history.readTransactionFrom(in));
            ended.readFrom(in);
        }
        if (in.hasRemaining()) { // The first release ends here, and ignores the rest.
            histories.values().forEach(history -> history.setHighestBaseTimestamp(in.getLong()));
            for (int left = in.getInt(); left > 0; left--) {
                evicted.add(EvictedBatches.readFrom(in));
            }
        }
        histories.forEach((id, history) -> {
            put(id, history);
            count(history, 1);
        });
        evictBeyond(memory.maxBytesPerLog());
    }

    /** Returns whether it has taken more of the node's memory. */
    private synchronized boolean addAndMeasure(RecordBatch batch, long nowMs, long expirationMs) {
        long idleBefore = idleBytes;
        long transactionsBefore = transactionBytes;
        if (batch.hasProducerId()) {
            addToHistory(batch, nowMs);
        }
        forgetExpired(nowMs, expirationMs);
        evictBeyond(memory.maxBytesPerLog());
        if (!isCharged || (idleBytes == idleBefore && transactionBytes == transactionsBefore)) {
            return false;
        }
        memory.charge(idleBytes - idleBefore, transactionBytes - transactionsBefore);
        return heapBytes() > idleBefore + transactionsBefore;
    }

    private void addToHistory(RecordBatch batch, long nowMs) {
        Long id = batch.producerId();
        ProducerStateEntry history = oldestTransactionFirst.get(id);
        if (history == null) {
            history = idleOldestFirst.remove(id);
        } else if (batch.isControl()) {
            oldestTransactionFirst.remove(id);
            ended.add(history.transactionStartOffset(), batch.baseOffset());
        }
        if (history == null) {
            history = new ProducerStateEntry();
        } else {
            count(history, -1);
        }
        history.add(batch, nowMs);
        put(id, history);
        count(history, 1);
    }

    private void count(ProducerStateEntry history, int sign) {
        if (history.isInTransaction()) {
            transactionBytes += (long) sign * history.heapBytes();
        } else {
            idleBytes += (long) sign * history.heapBytes();
        }
    }

    private Stream<Map.Entry<Long, ProducerStateEntry>> all() {
        return Stream.concat(idleOldestFirst.entrySet().stream(), oldestTransactionFirst.entrySet().stream());
    }

    private void put(Long id, ProducerStateEntry history) {
        (history.isInTransaction() ? oldestTransactionFirst : idleOldestFirst).put(id, history);
    }

    private void forgetExpired(long nowMs, long expirationMs) {
        for (Iterator<ProducerStateEntry> histories = idleOldestFirst.values().iterator(); histories.hasNext(); ) {
            ProducerStateEntry history = histories.next();
            if (!history.hasExpired(nowMs, expirationMs)) {
                break;
            }
            histories.remove();
            count(history, -1);
        }
        if (!evicted.isEmpty() && evicted.get(0).hasExpired(nowMs, expirationMs)) {
            evicted.remove(0);
        }
    }

    private void evictBeyond(long maxBytes) {
        peakIdleCount = Math.max(peakIdleCount, idleOldestFirst.size());
        while (idleBytes > maxBytes) {
            var oldest = idleOldestFirst.entrySet().iterator().next();
            EvictedBatches batches = oldest.getValue().toEvicted(oldest.getKey());
            count(oldest.getValue(), -1);
            idleOldestFirst.remove(oldest.getKey());
            if (batches != null) {
                noteEvicted(batches);
            }
        }
        // A map's table never shrinks by itself.
        if (peakIdleCount > 4 * idleOldestFirst.size() + 16) {
            idleOldestFirst = new LinkedHashMap<>(idleOldestFirst);
            peakIdleCount = 0;
        }
    }

    private void noteEvicted(EvictedBatches batches) {
        int last = evicted.size() - 1;
        if (last >= 0 && batches.lastWriteMs() - evicted.get(last).firstWriteMs() < EVICTED_GROUP_MS) {
            evicted.set(last, evicted.get(last).with(batches));
            return;
        }
        evicted.add(batches);
        if (evicted.size() > MAX_EVICTED_GROUPS) {
            int closest = IntStream.rangeClosed(0, last)
                    .boxed()
                    .min(Comparator.comparingLong(at ->
                            evicted.get(at + 1).lastWriteMs() - evicted.get(at).firstWriteMs()))
                    .orElseThrow();
            EvictedBatches next = evicted.remove(closest + 1);
            evicted.set(closest, evicted.get(closest).with(next));
        }
    }
}
