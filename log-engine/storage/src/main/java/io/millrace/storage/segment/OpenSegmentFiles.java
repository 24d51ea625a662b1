package io.millrace.storage.segment;

import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Caps the segment files that are open and mapped, by closing one that was not used lately. Thread-safe; only opening and retiring a file take the lock. */
public final class OpenSegmentFiles {
    private static final int MIN_LEASED = 64;

    /** A segment object takes about a sixteenth of this much heap. */
    private static final int HEAP_BYTES_PER_SEGMENT = 8 << 10;

    private final int maxOpen;
    private final long maxSmallSegments;
    private final AtomicInteger existing = new AtomicInteger();
    private final AtomicInteger leased = new AtomicInteger();
    private final SecondChanceQueue<SegmentFile> open = new SecondChanceQueue<>();

    public OpenSegmentFiles(int maxOpen, long heapBytes) {
        if (maxOpen < 1) {
            throw new IllegalArgumentException("At least one segment must be allowed to be open, not " + maxOpen);
        }
        this.maxOpen = maxOpen;
        this.maxSmallSegments = heapBytes / HEAP_BYTES_PER_SEGMENT;
    }

    /** Counts a new segment as 1, and a retired one as -1. */
    void noteExisting(int change) {
        existing.addAndGet(change);
    }

    /** Whether the node has so many segments, open or not, that more small ones could fill its heap. */
    public boolean hasTooManySegments() {
        return existing.get() > maxSmallSegments;
    }

    void noteOpened(SegmentFile file) {
        SegmentFile displaced = admit(file);
        if (displaced != null) {
            displaced.closeWhenIdle();
        }
    }

    /** Counts a file's first lease as 1, and the end of its last as -1. */
    void noteLeased(int change) {
        leased.addAndGet(change);
    }

    /** A leased file stays open and mapped, so slow consumers could hold any number. */
    boolean isLeasedOut() {
        return leased.get() >= Math.max(MIN_LEASED, maxOpen / 2);
    }

    synchronized void forget(SegmentFile file) {
        open.remove(file);
    }

    private synchronized @Nullable SegmentFile admit(SegmentFile file) {
        open.remove(file);
        SegmentFile displaced = open.size() < maxOpen ? null : open.evict();
        open.add(file);
        return displaced;
    }
}
