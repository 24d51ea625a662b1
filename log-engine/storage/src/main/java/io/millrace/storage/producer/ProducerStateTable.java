package io.millrace.storage.producer;

import static java.util.Objects.requireNonNull;

import io.millrace.records.RecordBatch;
import io.millrace.storage.producer.SequenceVerdict.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The producers that have recently written to one partition, and their transactions there. For the log's owner, but any
 * thread may evict idle producers (those without an open transaction), which this object's monitor guards.
 */
public final class ProducerStateTable {
    /** Beyond this many groups, the two closest in time are merged. */
    private static final int MAX_EVICTED_GROUPS = 8;

    /** Evicted producers whose last writes lie within this span share one {@link EvictedBatches}. */
    private static final long EVICTED_GROUP_MS = 60_000;
    /** Open transactions are never evicted, so a batch that would open one more is refused. */
    public static final int MAX_OPEN_TRANSACTIONS = 10_000;

    private final ProducerMemory memory;
    private final OrderedProducers idleOldestFirst = new OrderedProducers();
    private final OrderedProducers oldestTransactionFirst = new OrderedProducers();
    private final UnreplicatedTransactions ended = new UnreplicatedTransactions();
    private final List<EvictedBatches> evicted = new ArrayList<>(0);
    private long idleBytes;
    private long transactionBytes;
    private boolean isCharged;

    public ProducerStateTable(ProducerMemory memory) {
        this.memory = memory;
    }

    /**
     * Starts counting this table against the node's {@link ProducerMemory}. Until then only the limit for one log
     * applies.
     */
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
        ProducerStateEntry entry = oldestTransactionFirst.get(batch.producerId());
        if (entry != null) {
            return entry.check(batch);
        }
        if (batch.isTransactional()
                && !batch.isControl()
                && (oldestTransactionFirst.size() >= MAX_OPEN_TRANSACTIONS || !memory.hasRoomForTransaction())) {
            return SequenceVerdict.of(Kind.TOO_MANY_TRANSACTIONS);
        }
        entry = idleOldestFirst.get(batch.producerId());
        if (entry != null && !entry.hasExpired(nowMs, expirationMs)) {
            return entry.check(batch);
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

    /** Evicts the longest idle producers until the rest take no more than this. */
    synchronized void shrinkTo(long maxBytes) {
        long before = idleBytes;
        evictBeyond(maxBytes);
        if (isCharged) {
            memory.charge(idleBytes - before, 0);
        }
    }

    /** The bounds on evicted producers that have not expired. */
    public synchronized List<EvictedBatches> evicted(long nowMs, long expirationMs) {
        return evicted.stream()
                .filter(group -> !group.hasExpired(nowMs, expirationMs))
                .toList();
    }

    public boolean hasOpenTransaction(long producerId, short epoch) {
        ProducerStateEntry entry = oldestTransactionFirst.get(producerId);
        return entry != null && entry.epoch() == epoch;
    }

    public synchronized @Nullable ActiveProducer describe(long producerId) {
        ProducerStateEntry entry = find(producerId);
        return entry == null ? null : entry.describe();
    }

    public void onHighWatermark(long offset) {
        ended.forgetBelow(offset);
    }

    /** Where the oldest transaction starts that has no marker below the high watermark, else Long.MAX_VALUE. */
    public long firstUnstableOffset() {
        ProducerStateEntry oldest = oldestTransactionFirst.first();
        return oldest == null ? ended.firstOffset() : Math.min(ended.firstOffset(), oldest.transactionStartOffset());
    }

    public synchronized List<ActiveProducer> describe(long nowMs, long expirationMs) {
        return all().filter(each -> !each.hasExpired(nowMs, expirationMs))
                .map(ProducerStateEntry::describe)
                .toList();
    }

    /** The sorted base offsets of the batches from which a replay rebuilds the state of all unexpired producers. */
    public synchronized long[] rememberedOffsets(long nowMs, long expirationMs) {
        return all().filter(entry -> !entry.hasExpired(nowMs, expirationMs))
                .flatMapToLong(ProducerStateEntry::rememberedOffsets)
                .sorted()
                .toArray();
    }

    public List<ActiveProducer> openTransactions() {
        return oldestTransactionFirst.stream().map(ProducerStateEntry::describe).toList();
    }

    public Set<Long> inTransaction() {
        return oldestTransactionFirst.stream()
                .map(ProducerStateEntry::producerId)
                .collect(Collectors.toSet());
    }

    public synchronized int encodedBytes() {
        return 2 * Integer.BYTES
                + evicted.size() * EvictedBatches.BYTES
                + ended.encodedBytes()
                + all().mapToInt(each -> Long.BYTES + each.encodedBytes() + ProducerStateEntry.TRANSACTION_BYTES)
                        .sum();
    }

    public synchronized void writeTo(ByteBuffer out) {
        out.putInt(idleOldestFirst.size() + oldestTransactionFirst.size());
        all().forEach(each -> each.writeTo(out));
        all().forEach(each -> each.writeTransactionTo(out));
        ended.writeTo(out);
        all().forEach(each -> out.putLong(each.highestBaseTimestamp()));
        out.putInt(evicted.size());
        evicted.forEach(group -> group.writeTo(out));
    }

    public synchronized void readFrom(ByteBuffer in) {
        var entries = new ArrayList<ProducerStateEntry>();
        for (int left = in.getInt(); left > 0; left--) {
            entries.add(ProducerStateEntry.readFrom(in));
        }
        if (in.hasRemaining()) { // Version 1 ends here.
            entries.forEach(entry -> entry.readTransactionFrom(in));
            ended.readFrom(in);
        }
        if (in.hasRemaining()) { // A snapshot from the first release ends here, and that release ignores the rest.
            entries.forEach(entry -> entry.setHighestBaseTimestamp(in.getLong()));
            for (int left = in.getInt(); left > 0; left--) {
                evicted.add(EvictedBatches.readFrom(in));
            }
        }
        entries.forEach(entry -> {
            collectionOf(entry).addLast(entry);
            count(entry, 1);
        });
        evictBeyond(memory.maxBytesPerLog());
    }

    /** Returns whether the table has grown, so that the node's limit must be checked. */
    private synchronized boolean addAndMeasure(RecordBatch batch, long nowMs, long expirationMs) {
        long idleBefore = idleBytes;
        long transactionsBefore = transactionBytes;
        if (batch.hasProducerId()) {
            addToEntry(batch, nowMs);
        }
        forgetExpired(nowMs, expirationMs);
        evictBeyond(memory.maxBytesPerLog());
        if (!isCharged || (idleBytes == idleBefore && transactionBytes == transactionsBefore)) {
            return false;
        }
        memory.charge(idleBytes - idleBefore, transactionBytes - transactionsBefore);
        return heapBytes() > idleBefore + transactionsBefore;
    }

    private void addToEntry(RecordBatch batch, long nowMs) {
        ProducerStateEntry entry = find(batch.producerId());
        OrderedProducers before = null;
        if (entry == null) {
            entry = new ProducerStateEntry(batch.producerId());
        } else {
            before = collectionOf(entry);
            count(entry, -1);
        }
        if (entry.isInTransaction() && batch.isControl()) {
            ended.add(entry.transactionStartOffset(), batch.baseOffset());
        }
        entry.add(batch, nowMs);
        count(entry, 1);
        OrderedProducers after = collectionOf(entry);
        if (!after.equals(before)) {
            if (before != null) {
                before.remove(entry);
            }
            after.addLast(entry);
        } else if (!entry.isInTransaction()) {
            idleOldestFirst.moveToEnd(entry);
        }
    }

    private @Nullable ProducerStateEntry find(long producerId) {
        ProducerStateEntry entry = oldestTransactionFirst.get(producerId);
        return entry != null ? entry : idleOldestFirst.get(producerId);
    }

    private void count(ProducerStateEntry entry, int sign) {
        if (entry.isInTransaction()) {
            transactionBytes += (long) sign * entry.heapBytes();
        } else {
            idleBytes += (long) sign * entry.heapBytes();
        }
    }

    private Stream<ProducerStateEntry> all() {
        return Stream.concat(idleOldestFirst.stream(), oldestTransactionFirst.stream());
    }

    private OrderedProducers collectionOf(ProducerStateEntry entry) {
        return entry.isInTransaction() ? oldestTransactionFirst : idleOldestFirst;
    }

    private void forgetExpired(long nowMs, long expirationMs) {
        for (ProducerStateEntry oldest = idleOldestFirst.first();
                oldest != null && oldest.hasExpired(nowMs, expirationMs);
                oldest = idleOldestFirst.first()) {
            idleOldestFirst.remove(oldest);
            count(oldest, -1);
        }
        if (!evicted.isEmpty() && evicted.get(0).hasExpired(nowMs, expirationMs)) {
            evicted.remove(0);
        }
    }

    private void evictBeyond(long maxBytes) {
        while (idleBytes > maxBytes) {
            ProducerStateEntry oldest = requireNonNull(idleOldestFirst.first());
            EvictedBatches batches = oldest.toEvicted();
            count(oldest, -1);
            idleOldestFirst.remove(oldest);
            if (batches != null) {
                noteEvicted(batches);
            }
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
