package io.millrace.system.simulation;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What clients have been told about one partition. It fails as soon as two answers contradict each other. */
final class Ledger {
    private final Timeline time;
    private final NavigableMap<Long, String> committed = new TreeMap<>();
    private final Map<String, Long> offsets = new HashMap<>();
    private final NavigableMap<Integer, Long> latestByEpoch = new TreeMap<>();
    private int acknowledged;

    Ledger(Timeline time) {
        this.time = time;
    }

    void onAcknowledged(long offset, String value) {
        acknowledged++;
        onRead(offset, value);
    }

    void onRead(long offset, String value) {
        String known = committed.putIfAbsent(offset, value);
        require(
                known == null || known.equals(value),
                "offset " + offset + " held " + known + " and now holds " + value);
        Long first = offsets.putIfAbsent(value, offset);
        require(first == null || first == offset, value + " is at both offset " + first + " and " + offset);
    }

    /** A deposed leader may not know it yet, so only answers from its own and earlier epochs bind it. */
    long latestUpTo(int leaderEpoch) {
        return latestByEpoch.headMap(leaderEpoch, true).values().stream()
                .max(Long::compare)
                .orElse(0L);
    }

    void onLatestOffset(int leaderEpoch, long offset) {
        require(
                offset >= latestUpTo(leaderEpoch),
                "the latest offset fell from " + latestUpTo(leaderEpoch) + " to " + offset);
        latestByEpoch.put(leaderEpoch, offset);
    }

    int acknowledged() {
        return acknowledged;
    }

    long endOffset() {
        return committed.isEmpty() ? 0 : committed.lastKey() + 1;
    }

    void require(boolean holds, String otherwise) {
        if (!holds) {
            time.fail(new AssertionError(otherwise));
        }
    }
}
