package io.millrace.core.limits;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Holds a use to a rate, after a burst. Its one variable is the time by which the rate will have paid for all use so
 * far, so it is thread-safe without a lock.
 */
public final class TokenBucket implements MeterTable.Meter {
    private static final long NANOS_PER_MS = 1_000_000;

    /** Bounds the cost of one use, so that no sum overflows. */
    private static final long MAX_COST_NS = TimeUnit.DAYS.toNanos(30);

    private final double ratePerSecond;
    private final long burstNs;
    private final AtomicLong paidAtNs;

    /** A full bucket, which holds what the rate gives in {@code burstMs}. */
    public TokenBucket(double ratePerSecond, long burstMs, long nowMs) {
        this.ratePerSecond = ratePerSecond;
        this.burstNs = Math.min(MAX_COST_NS, TimeUnit.MILLISECONDS.toNanos(burstMs));
        this.paidAtNs = new AtomicLong(nowMs * NANOS_PER_MS - burstNs);
    }

    /** Takes the amount, even if that leaves a debt. */
    public void take(double amount, long nowMs) {
        take(amount, nowMs, Integer.MAX_VALUE);
    }

    /** The same, but forgives what would take more than {@code maxDebtMs} to pay. */
    public void take(double amount, long nowMs, long maxDebtMs) {
        long nowNs = nowMs * NANOS_PER_MS;
        long costNs = costNs(amount);
        long latestNs = nowNs + Math.min(maxDebtMs, Integer.MAX_VALUE) * NANOS_PER_MS;
        paidAtNs.updateAndGet(paid -> Math.min(latestNs, Math.max(paid, nowNs - burstNs) + costNs));
    }

    /** Returns an amount that was taken for something which did not happen. */
    public void giveBack(double amount) {
        paidAtNs.addAndGet(-costNs(amount));
    }

    /** How long until the debt is paid; 0 without a debt. */
    public int throttleMs(long nowMs) {
        return (int) Math.max(0, Math.ceil((double) (paidAtNs.get() - nowMs * NANOS_PER_MS) / NANOS_PER_MS));
    }

    @Override
    public boolean isIdle(long nowMs) {
        return paidAtNs.get() <= nowMs * NANOS_PER_MS - burstNs;
    }

    private long costNs(double amount) {
        return Math.min(MAX_COST_NS, (long) (1e9 * amount / ratePerSecond));
    }
}
