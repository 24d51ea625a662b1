package io.millrace.core.logging;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * The log lines that may be written in a period. Each key has a share, so that one busy client leaves room for the lines
 * of others. It remembers at most {@code total} keys. Thread-safe.
 */
public final class LineBudget {
    public enum Verdict {
        WRITE,
        KEY_EXHAUSTED,
        TOTAL_EXHAUSTED
    }

    private final int perKey;
    private final int total;
    private final long periodNs;
    private final LongSupplier clockNs;
    private final Map<String, Integer> writtenByKey = new HashMap<>();
    private int written;
    private long periodStartNs;

    public LineBudget(int perKey, int total, Duration period) {
        this(perKey, total, period, System::nanoTime);
    }

    LineBudget(int perKey, int total, Duration period, LongSupplier clockNs) {
        this.perKey = perKey;
        this.total = total;
        this.periodNs = period.toNanos();
        this.clockNs = clockNs;
        periodStartNs = clockNs.getAsLong();
    }

    public synchronized void beginPeriod() {
        periodStartNs = clockNs.getAsLong();
        writtenByKey.clear();
        written = 0;
    }

    public synchronized Verdict take(String key) {
        if (clockNs.getAsLong() - periodStartNs >= periodNs) {
            beginPeriod();
        }
        if (writtenByKey.getOrDefault(key, 0) >= perKey) {
            return Verdict.KEY_EXHAUSTED;
        }
        if (written >= total) {
            return Verdict.TOTAL_EXHAUSTED;
        }
        written++;
        writtenByKey.merge(key, 1, Integer::sum);
        return Verdict.WRITE;
    }
}
