package io.millrace.replication;

import io.millrace.runtime.Loop;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * Lets a broker's moves between log directories take turns, one step of copying at a time, within
 * {@code replica.alter.log.dirs.io.max.bytes.per.second}. Any thread may call it; its state belongs to one loop.
 */
final class MoveThrottle {
    static final long MAX_STEP_BYTES = 8 << 20;

    /** A step takes this much of the rate, and a new rate is noticed within this time. */
    private static final long STEP_MS = 100;

    private final Loop loop;
    private final LongSupplier rate;
    private final LongSupplier balancerRate;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private final AtomicLong copiedBytes = new AtomicLong();
    private boolean isTaken;
    private long takenMs;

    MoveThrottle(Loop loop, LongSupplier rate, LongSupplier balancerRate) {
        this.loop = loop;
        this.rate = rate;
        this.balancerRate = balancerRate;
    }

    long stepBytes(boolean isAutomatic) {
        return (long) Math.max(1, Math.min(MAX_STEP_BYTES, bytesPerMs(isAutomatic) * STEP_MS));
    }

    /** Runs the action when it is its turn. It must lead to one {@link #release}. */
    void acquire(Runnable action) {
        loop.execute(() -> {
            waiting.add(action);
            if (!isTaken) {
                next();
            }
        });
    }

    /** Ends the turn once these bytes are within the rate. */
    void release(long bytes, boolean isAutomatic) {
        copiedBytes.addAndGet(bytes);
        loop.execute(() -> waitOut(bytes, isAutomatic));
    }

    long copiedBytes() {
        return copiedBytes.get();
    }

    private void waitOut(long bytes, boolean isAutomatic) {
        long leftMs = (long) (bytes / bytesPerMs(isAutomatic)) - (loop.nowMs() - takenMs);
        if (leftMs > 0) {
            loop.schedule(Math.min(leftMs, STEP_MS), () -> waitOut(bytes, isAutomatic));
        } else {
            next();
        }
    }

    private void next() {
        Runnable action = waiting.poll();
        isTaken = action != null;
        takenMs = loop.nowMs();
        if (action != null) {
            action.run();
        }
    }

    private double bytesPerMs(boolean isAutomatic) {
        return Math.min(rate.getAsLong(), isAutomatic ? balancerRate.getAsLong() : Long.MAX_VALUE) / 1000.0;
    }
}
