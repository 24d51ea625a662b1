package io.millrace.net;

import java.util.concurrent.TimeUnit;

/** Allows a few log lines a minute, so that unauthenticated clients cannot fill a disk. Thread-safe. */
public final class LogRateLimiter {
    private static final long PERIOD_NS = TimeUnit.MINUTES.toNanos(1);

    private final int perMinute;
    private long periodStartNs = System.nanoTime();
    private int count;

    public LogRateLimiter(int perMinute) {
        this.perMinute = perMinute;
    }

    public synchronized boolean allowOne() {
        if (System.nanoTime() - periodStartNs > PERIOD_NS) {
            periodStartNs = System.nanoTime();
            count = 0;
        }
        count = Math.min(count, perMinute) + 1;
        return count <= perMinute;
    }
}
