package io.millrace.core.security;

import io.millrace.core.limits.MeterTable;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Measures the byte rate of the clients that share a quota on this broker. As in Kafka, the rate is taken over several
 * windows, and the throttle is the delay after which the rate would equal the quota. Thread-safe; only
 * beginning a window takes the lock.
 */
public final class QuotaMeter implements MeterTable.Meter {
    private record Window(long startMs, AtomicLong bytes) {}

    private final int windowCount;
    private final long windowMs;
    /** Oldest first. Those that have expired stay until the next begins. */
    private volatile List<Window> windows = List.of();

    private volatile long bytesPerSecond;
    private volatile long throttledUntilMs = Long.MIN_VALUE;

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
    public int record(long bytes, long nowMs) {
        Window current = windowAt(nowMs);
        (current != null ? current : beginWindow(nowMs)).bytes().addAndGet(bytes);
        int throttleMs = throttleMs(0, nowMs);
        throttledUntilMs = nowMs + throttleMs;
        return throttleMs;
    }

    /**
     * The throttle that these bytes would cause. If no bytes are on record, only what is left of the last throttle:
     * waiting would never make them fit.
     */
    public int throttleBefore(long bytes, long nowMs) {
        return unexpired(nowMs).stream().allMatch(window -> window.bytes().get() == 0)
                ? remainingMs(nowMs)
                : throttleMs(bytes, nowMs);
    }

    /** What is left of the last throttle. */
    public int remainingMs(long nowMs) {
        long untilMs = throttledUntilMs;
        return untilMs <= nowMs ? 0 : (int) (untilMs - nowMs);
    }

    /** Clears the current throttle if the quota has changed. */
    void setQuota(long newBytesPerSecond) {
        if (newBytesPerSecond != bytesPerSecond) {
            bytesPerSecond = newBytesPerSecond;
            throttledUntilMs = Long.MIN_VALUE;
        }
    }

    @Override
    public boolean isIdle(long nowMs) {
        return unexpired(nowMs).isEmpty() && remainingMs(nowMs) == 0;
    }

    private int throttleMs(long moreBytes, long nowMs) {
        List<Window> counted = unexpired(nowMs);
        long bytes = moreBytes;
        for (Window window : counted) {
            bytes += window.bytes().get();
        }
        long elapsedMs = counted.isEmpty() ? 0 : nowMs - counted.get(0).startMs();
        long spanMs = Math.max(elapsedMs, shortestSpanMs() + elapsedMs % windowMs);
        return (int) Math.max(0, 1000.0 * bytes / bytesPerSecond - spanMs);
    }

    private long shortestSpanMs() {
        return (windowCount - 1) * windowMs;
    }

    private @Nullable Window windowAt(long nowMs) {
        List<Window> all = windows;
        Window last = all.isEmpty() ? null : all.get(all.size() - 1);
        return last != null && nowMs - last.startMs() < windowMs ? last : null;
    }

    private synchronized Window beginWindow(long nowMs) {
        Window current = windowAt(nowMs);
        if (current == null) {
            current = new Window(nowMs, new AtomicLong());
            windows =
                    Stream.concat(unexpired(nowMs).stream(), Stream.of(current)).toList();
        }
        return current;
    }

    private List<Window> unexpired(long nowMs) {
        List<Window> all = windows;
        int first = 0;
        while (first < all.size() && nowMs - all.get(first).startMs() >= windowCount * windowMs) {
            first++;
        }
        return all.subList(first, all.size());
    }
}
