package io.millrace.storage.segment;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Caps the segment files that are open and mapped, by closing the least recently used. Thread-safe. */
public final class OpenSegmentFiles {
    private static final int MIN_LEASED = 64;

    /** A segment object takes about a sixteenth of this much heap. */
    private static final int HEAP_BYTES_PER_SEGMENT = 8 << 10;

    private final int maxOpen;
    private final long maxSmallSegments;
    private final AtomicInteger existing = new AtomicInteger();
    private final AtomicInteger leased = new AtomicInteger();
    private final Set<SegmentFile> oldestFirst = new LinkedHashSet<>();
    private @Nullable SegmentFile newest;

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

    void noteUse(SegmentFile file) {
        SegmentFile displaced = moveToFront(file);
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
        oldestFirst.remove(file);
        newest = null;
    }

    private synchronized @Nullable SegmentFile moveToFront(SegmentFile file) {
        if (file.equals(newest)) {
            return null;
        }
        newest = file;
        oldestFirst.remove(file);
        oldestFirst.add(file);
        if (oldestFirst.size() <= maxOpen) {
            return null;
        }
        SegmentFile oldest = oldestFirst.iterator().next();
        oldestFirst.remove(oldest);
        return oldest;
    }
}
