package io.millrace.storage.producer;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap that all of a node's logs may use for producer state. When it is used up, the logs that hold the most evict
 * their longest idle producers. Open transactions cannot be evicted, so they get half at most. Thread-safe.
 */
public final class ProducerMemory {
    private static final int HEAP_PARTS = 8;

    /** Keeps a snapshot, which is built and sent in one piece, at a few MiB. */
    private static final long MAX_BYTES_PER_LOG = 8 << 20;

    /**
     * One log gets an eighth of the limit: logs in recovery are not counted yet, and the I/O pool recovers about eight
     * at once.
     */
    private static final int LOG_PARTS = 8;

    /** One round of eviction frees an eighth of the limit, so that rounds are rare. */
    private static final int FREED_PARTS = 8;

    private static final int INDEX_PARTS = 8;

    private record Share(ProducerStateTable holder, long bytes) {}

    private final long maxBytes;
    private final Set<ProducerStateTable> holders = new LinkedHashSet<>();
    private final AtomicLong idleBytes = new AtomicLong();
    private final AtomicLong transactionBytes = new AtomicLong();
    private final AtomicLong indexEntries = new AtomicLong();
    private final AtomicBoolean isReclaiming = new AtomicBoolean();

    public ProducerMemory(long heapBytes) {
        maxBytes = heapBytes / HEAP_PARTS;
    }

    /** The limit for one log's producers without an open transaction. */
    long maxBytesPerLog() {
        return Math.min(MAX_BYTES_PER_LOG, maxBytes / LOG_PARTS);
    }

    /** Whether the indexes of unflushed segments may list more transactions. If not, those segments roll early. */
    public boolean hasRoomForIndexEntries() {
        return indexEntries.get() * TransactionIndex.HEAP_BYTES_PER_ENTRY < maxBytes / INDEX_PARTS;
    }

    public void chargeIndexEntries(int change) {
        addUnlessZero(indexEntries, change);
    }

    boolean hasRoomForTransaction() {
        return transactionBytes.get() < maxBytes / 2;
    }

    synchronized void add(ProducerStateTable holder) {
        holders.add(holder);
    }

    synchronized void remove(ProducerStateTable holder) {
        holders.remove(holder);
    }

    void charge(long idle, long inTransaction) {
        addUnlessZero(idleBytes, idle);
        addUnlessZero(transactionBytes, inTransaction);
    }

    /** All shards read these counters, and even adding 0 would take the cache line from the others. */
    private static void addUnlessZero(AtomicLong counter, long change) {
        if (change != 0) {
            counter.addAndGet(change);
        }
    }

    /** The caller must hold no lock of a {@link ProducerStateTable}. */
    void reclaimIfFull() {
        long limit = maxBytes - Math.min(transactionBytes.get(), maxBytes / 2);
        if (idleBytes.get() > limit && isReclaiming.compareAndSet(false, true)) {
            try {
                shrinkTo(limit - limit / FREED_PARTS);
            } finally {
                isReclaiming.set(false);
            }
        }
    }

    /** Each log may keep an equal share of what the smaller ones leave. */
    private void shrinkTo(long totalBytes) {
        List<Share> smallestFirst = currentHolders().stream()
                .map(holder -> new Share(holder, holder.idleBytes()))
                .sorted(Comparator.comparingLong(Share::bytes))
                .toList();
        long left = totalBytes;
        for (int at = 0; at < smallestFirst.size(); at++) {
            Share share = smallestFirst.get(at);
            long allowed = Math.min(share.bytes(), left / (smallestFirst.size() - at));
            share.holder().shrinkTo(allowed);
            left -= allowed;
        }
    }

    private synchronized List<ProducerStateTable> currentHolders() {
        return List.copyOf(holders);
    }
}
