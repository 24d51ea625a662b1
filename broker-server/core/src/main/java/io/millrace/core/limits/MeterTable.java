package io.millrace.core.limits;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * The meters of a quota's clients, bounded in number. Beyond the bound, new clients share a meter, so inventing client
 * ids or addresses gains nothing. Thread-safe, and finding a meter that exists takes no lock.
 */
public final class MeterTable<K, M extends MeterTable.Meter> {
    private static final int MAX_METERS = 20_000;
    private static final long SWEEP_INTERVAL_MS = 1000;

    /** What the table asks of a meter. */
    public interface Meter {
        /** Whether a new meter would do as well. */
        boolean isIdle(long nowMs);
    }

    private final Map<K, M> meters = new ConcurrentHashMap<>();
    private final UnaryOperator<K> toShared;
    private volatile long nextSweepMs = Long.MIN_VALUE;

    /** {@code toShared} gives the key for a client that finds the table full. */
    public MeterTable(UnaryOperator<K> toShared) {
        this.toShared = toShared;
    }

    public M get(K key, long nowMs, Supplier<M> newMeter) {
        M known = meters.get(key);
        if (known != null) {
            return known;
        }
        if (meters.size() >= MAX_METERS && nowMs >= nextSweepMs) {
            nextSweepMs = nowMs + SWEEP_INTERVAL_MS;
            meters.values().removeIf(meter -> meter.isIdle(nowMs));
        }
        return meters.computeIfAbsent(meters.size() < MAX_METERS ? key : toShared.apply(key), any -> newMeter.get());
    }
}
