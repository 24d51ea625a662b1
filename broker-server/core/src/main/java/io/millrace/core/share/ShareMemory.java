package io.millrace.core.share;

import java.util.concurrent.atomic.AtomicLong;

/** Bounds the heap that all share-partitions of a broker take, using estimates of their objects. Thread-safe. */
public final class ShareMemory {
    /** With its place in two indexes, and in its key's queue. */
    static final int BYTES_PER_RANGE = 260;

    /** Every share-partition has room for so many, so that a full broker slows its groups down but stops none. */
    static final int ASSURED_RANGES = 16;

    static final int BYTES_PER_PARTITION = 3000 + ASSURED_RANGES * BYTES_PER_RANGE;

    /** Bounds the size of a snapshot. */
    static final int MAX_RANGES = 100_000;

    private final long limitBytes;
    private final AtomicLong usedBytes = new AtomicLong();

    public ShareMemory(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    public long usedBytes() {
        return usedBytes.get();
    }

    public long limitBytes() {
        return limitBytes;
    }

    void add(long bytes) {
        usedBytes.addAndGet(bytes);
    }

    boolean hasRoomForPartition() {
        return usedBytes() < limitBytes;
    }

    /**
     * Whether a share-partition with so many ranges may look at new records. Ranges beyond its locks are those of waiting
     * records, and get only half of the memory. A quarter is kept for share-partitions that are yet to be loaded.
     */
    boolean hasRoomForRange(int ranges, int maxRecordLocks) {
        return ranges <= ASSURED_RANGES
                || (ranges < MAX_RANGES && usedBytes() < limitBytes / 4 * (ranges <= maxRecordLocks ? 3 : 2));
    }
}
