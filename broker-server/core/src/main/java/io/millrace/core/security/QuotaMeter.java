package io.millrace.core.security;

import io.millrace.core.limits.MeterTable;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Measures the byte rate of the clients that share a quota on this broker. As in Kafka, the rate is taken over several
 * windows, and the throttle is the delay after which the rate would equal the quota. Thread-safe.
 */
public final class QuotaMeter implements MeterTable.Meter {
    private static final class Window {
        final long startMs;
        long bytes;

        Window(long startMs) {
            this.startMs = startMs;
        }
    }

    private final int windowCount;
    private final long windowMs;
    private final Deque<Window> windows = new ArrayDeque<>(2);
    private volatile long bytesPerSecond;
    private long throttledUntilMs = Long.MIN_VALUE;

    QuotaMeter(int windowCount, long windowMs, long bytesPerSecond) {
        this.windowCount = windowCount;
        this.windowMs = windowMs;
        this.bytesPerSecond = bytesPerSecond;
    }

    /** The most bytes that an idle client can transfer without being throttled. */
    public int burstBytes() {
        return (int) Math.max(1, (double) bytesPerSecond * shortestSpanMs() / 1000);
    }

    /** Counts the bytes, and returns the throttle in milliseconds. */
    public synchronized int record(long bytes, long nowMs) {
        int throttleMs = throttleMs(bytes, nowMs);
        if (windows.isEmpty() || nowMs - windows.getLast().startMs >= windowMs) {
            windows.add(new Window(nowMs));
        }
        windows.getLast().bytes += bytes;
        throttledUntilMs = nowMs + throttleMs;
        return throttleMs;
    }

    /**
     * The throttle that these bytes would cause. If no bytes are on record, only what is left of the last throttle:
     * waiting would never make them fit.
     */
    public synchronized int throttleBefore(long bytes, long nowMs) {
        int throttleMs = throttleMs(bytes, nowMs);
        return windows.stream().allMatch(window -> window.bytes == 0) ? remainingMs(nowMs) : throttleMs;
    }

    /** What is left of the last throttle. */
    public synchronized int remainingMs(long nowMs) {
        return throttledUntilMs <= nowMs ? 0 : (int) (throttledUntilMs - nowMs);
    }

    /** Clears the current throttle if the quota has changed. */
    void setQuota(long newBytesPerSecond) {
        if (newBytesPerSecond != bytesPerSecond) {
            synchronized (this) {
                bytesPerSecond = newBytesPerSecond;
                throttledUntilMs = Long.MIN_VALUE;
            }
        }
    }

    @Override
    public synchronized boolean isIdle(long nowMs) {
        forgetOld(nowMs);
        return windows.isEmpty() && remainingMs(nowMs) == 0;
    }

    private int throttleMs(long moreBytes, long nowMs) {
        forgetOld(nowMs);
        long bytes = moreBytes;
        for (Window window : windows) {
            bytes += window.bytes;
        }
        long elapsedMs = windows.isEmpty() ? 0 : nowMs - windows.getFirst().startMs;
        long spanMs = Math.max(elapsedMs, shortestSpanMs() + elapsedMs % windowMs);
        return (int) Math.max(0, 1000.0 * bytes / bytesPerSecond - spanMs);
    }

    private long shortestSpanMs() {
        return (windowCount - 1) * windowMs;
    }

    private void forgetOld(long nowMs) {
        while (!windows.isEmpty() && nowMs - windows.getFirst().startMs >= windowCount * windowMs) {
            windows.removeFirst();
        }
    }
}
