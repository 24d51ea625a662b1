package io.millrace.storage.segment;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The indexes of flushed, rolled segments that were read lately, within a sixteenth of the heap. Thread-safe, and a
 * look-up takes no lock.
 */
public final class IndexCache {
    private static final int HEAP_PARTS = 16;

    private static final class Cached extends SecondChanceQueue.Entry {
        final Segment segment;
        final SegmentIndex index;
        final long bytes;

        Cached(Segment segment, SegmentIndex index) {
            this.segment = segment;
            this.index = index;
            this.bytes = index.heapBytes();
        }
    }

    private final long maxBytes;
    private final Map<Segment, Cached> bySegment = new ConcurrentHashMap<>();
    private final SecondChanceQueue<Cached> queue = new SecondChanceQueue<>();
    private long bytes;

    public IndexCache(long heapBytes) {
        this.maxBytes = heapBytes / HEAP_PARTS;
    }

    @Nullable
    SegmentIndex get(Segment segment) {
        Cached cached = bySegment.get(segment);
        if (cached == null) {
            return null;
        }
        cached.markUsed();
        return cached.index;
    }

    /** The new index stays even if it alone exceeds the bound, since a read is about to need it. */
    synchronized void put(Segment segment, SegmentIndex index) {
        remove(segment);
        var cached = new Cached(segment, index);
        while (bytes + cached.bytes > maxBytes && queue.size() > 0) {
            remove(queue.evict().segment);
        }
        bySegment.put(segment, cached);
        queue.add(cached);
        bytes += cached.bytes;
    }

    synchronized void remove(Segment segment) {
        Cached removed = bySegment.remove(segment);
        if (removed != null) {
            queue.remove(removed);
            bytes -= removed.bytes;
        }
    }
}
