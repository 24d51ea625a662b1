package io.millrace.core.limits;

import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * A clock that runs only while its event loop does. It advances by a fixed step at each tick, so it stands still while
 * the loop is busy or the process is paused, and no client counts as stalled because the broker was. Thread-safe.
 */
final class LoopClock implements LongSupplier {
    private static final long TICK_MS = 100;

    private final ScheduledExecutorService loop;
    private final long runOnMs;
    private final AtomicBoolean isTicking = new AtomicBoolean();
    private final AtomicLong nowMs = new AtomicLong();
    private volatile long readMs;

    /** The clock stops {@code runOnMs} after it was last read, which spares an idle broker the wake-ups. */
    LoopClock(ScheduledExecutorService loop, long runOnMs) {
        this.loop = loop;
        this.runOnMs = runOnMs;
    }

    @Override
    public long getAsLong() {
        long now = nowMs.get();
        readMs = now;
        if (!isTicking.get() && isTicking.compareAndSet(false, true)) {
            tickLater();
        }
        return now;
    }

    private void tick() {
        if (nowMs.addAndGet(TICK_MS) - readMs < runOnMs) {
            tickLater();
        } else {
            isTicking.set(false);
        }
    }

    private void tickLater() {
        try {
            loop.schedule(this::tick, TICK_MS, TimeUnit.MILLISECONDS);
        } catch (RejectedExecutionException stopping) {
            // The loop is shutting down, and its connections with it.
        }
    }
}
