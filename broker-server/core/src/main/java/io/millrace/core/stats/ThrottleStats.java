package io.millrace.core.stats;

import io.millrace.common.ConcurrentMaps;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** Counts what the quotas and the limits on connections have delayed or refused, by the limit's key. Thread-safe. */
public final class ThrottleStats {
    private final Map<String, LongAdder> byLimit = new ConcurrentHashMap<>();

    ThrottleStats() {}

    public void onThrottled(String limit) {
        ConcurrentMaps.getOrCompute(byLimit, limit, any -> new LongAdder()).increment();
    }

    public Map<String, Long> counts() {
        var counts = new TreeMap<String, Long>();
        byLimit.forEach((limit, count) -> counts.put(limit, count.sum()));
        return counts;
    }
}
