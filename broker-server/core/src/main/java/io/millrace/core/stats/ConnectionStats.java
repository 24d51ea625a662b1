package io.millrace.core.stats;

import io.millrace.common.ConcurrentMaps;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Counts connections by listener and protocol, from the moment that their protocol is known. Thread-safe. */
public final class ConnectionStats {
    public record ConnectionCount(String listener, String protocol, long open, long opened) {}

    private record Kind(String listener, String protocol) {}

    private record Counters(AtomicLong open, AtomicLong opened) {}

    private final Map<Kind, Counters> byKind = new ConcurrentHashMap<>();

    ConnectionStats() {}

    /** Returns what to run, once, when the connection has closed. */
    public Runnable onOpened(String listener, String protocol) {
        Counters counters = ConcurrentMaps.getOrCompute(
                byKind, new Kind(listener, protocol), kind -> new Counters(new AtomicLong(), new AtomicLong()));
        counters.opened().incrementAndGet();
        counters.open().incrementAndGet();
        return counters.open()::decrementAndGet;
    }

    public List<ConnectionCount> counts() {
        var counts = new ArrayList<ConnectionCount>();
        byKind.forEach((kind, counters) -> counts.add(new ConnectionCount(
                kind.listener(),
                kind.protocol(),
                counters.open().get(),
                counters.opened().get())));
        return counts;
    }
}
