package io.millrace.system.simulation;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongSupplier;

/**
 * The records and offsets that clients have seen of one partition. It fails as soon as two responses contradict each
 * other.
 */
final class ObservedLog {
    private final Timeline time;
    private final NavigableMap<Long, String> committed = new TreeMap<>();
    private final Map<String, Long> offsets = new HashMap<>();
    private final NavigableMap<Integer, Long> latestByEpoch = new TreeMap<>();
    private final LongSupplier watermark;
    private int acknowledged;

    /** {@code watermark} gives the highest high watermark that any replica has had. */
    ObservedLog(Timeline time, LongSupplier watermark) {
        this.time = time;
        this.watermark = watermark;
    }

    void onAcknowledged(long offset, String value) {
        acknowledged++;
        onRead(offset, value);
    }

    void onRead(long offset, String value) {
        String known = committed.putIfAbsent(offset, value);
        time.require(
                offset < watermark.getAsLong(), () -> "a client heard of offset " + offset + " before it committed");
        time.require(
                known == null || known.equals(value),
                () -> "offset " + offset + " held " + known + " and now holds " + value);
        Long first = offsets.putIfAbsent(value, offset);
        time.require(first == null || first == offset, () -> value + " is at both offset " + first + " and " + offset);
    }

    /**
     * The highest latest offset that was returned in this leader epoch or an earlier one. Later epochs do not count,
     * since a deposed leader may not know of them yet.
     */
    long latestUpTo(int leaderEpoch) {
        return latestByEpoch.headMap(leaderEpoch, true).values().stream()
                .max(Long::compare)
                .orElse(0L);
    }

    void onLatestOffset(int leaderEpoch, long offset) {
        time.require(
                offset >= latestUpTo(leaderEpoch),
                () -> "in epoch " + leaderEpoch + ", the latest offset fell from " + latestUpTo(leaderEpoch) + " to "
                        + offset);
        latestByEpoch.put(leaderEpoch, offset);
    }

    int acknowledged() {
        return acknowledged;
    }

    long endOffset() {
        return committed.isEmpty() ? 0 : committed.lastKey() + 1;
    }
}
