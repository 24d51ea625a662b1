package io.millrace.replication;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/**
 * Decides which of a broker's replicas compact, in the order in which they ask. Their offset maps together stay within
 * {@code log.cleaner.dedupe.buffer.size} and an eighth of the heap. Thread-safe.
 */
final class CompactionQueue {
    private static final int HEAP_PARTS = 8;
    /** So many passes run at once if their offset maps fit, or {@code log.cleaner.threads} if that is more. */
    private static final int PASSES = 4;
    /** No pass gets all the memory, so that a long one does not keep every other log waiting. */
    private static final int MIN_SHARES = 2;

    private record Request(long wantedBytes, LongConsumer onTurn) {}

    private final Supplier<CleanerLimits> limits;
    private final long heapBytes;
    /** A replica is in the queue once at most. */
    private final Queue<Request> waiting = new ArrayDeque<>();

    private int running;
    private long grantedBytes;

    CompactionQueue(Supplier<CleanerLimits> limits, long heapBytes) {
        this.limits = limits;
        this.heapBytes = heapBytes;
    }

    /** The action is given the bytes for its offset map. It must not block, and must lead to one {@link #release} of them. */
    synchronized void acquire(long wantedBytes, LongConsumer onTurn) {
        waiting.add(new Request(wantedBytes, onTurn));
        admit();
    }

    synchronized void release(long bytes) {
        running--;
        grantedBytes -= bytes;
        admit();
    }

    /** One running pass's share of {@code log.cleaner.io.max.bytes.per.second}. */
    synchronized double bytesPerSecond() {
        return limits.get().compactionMaxBytesPerSecond() / Math.max(1, running);
    }

    /** Starts the passes for which there is room. Call it when the limits change. */
    synchronized void admit() {
        CleanerLimits now = limits.get();
        long maxBytes = Math.min(now.offsetMapBytes(), heapBytes / HEAP_PARTS);
        long shareBytes = maxBytes / Math.max(MIN_SHARES, now.compactionThreads());
        while (!waiting.isEmpty() && running < Math.max(PASSES, now.compactionThreads())) {
            long bytes = Math.min(waiting.element().wantedBytes(), shareBytes);
            if (grantedBytes + bytes > maxBytes) {
                return;
            }
            running++;
            grantedBytes += bytes;
            waiting.remove().onTurn().accept(bytes);
        }
    }
}
