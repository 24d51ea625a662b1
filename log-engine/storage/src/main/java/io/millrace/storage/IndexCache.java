package io.millrace.storage;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The indexes of flushed, rolled segments that were read lately. Thread-safe. */
final class IndexCache {
    private static final int MAX_INDEXES = 256;

    private final Map<Segment, SegmentIndex> oldestFirst = new LinkedHashMap<>(16, 0.75f, true);

    synchronized @Nullable SegmentIndex get(Segment segment) {
        return oldestFirst.get(segment);
    }

    synchronized void put(Segment segment, SegmentIndex index) {
        oldestFirst.put(segment, index);
        if (oldestFirst.size() > MAX_INDEXES) {
            oldestFirst.remove(oldestFirst.keySet().iterator().next());
        }
    }

    synchronized void remove(Segment segment) {
        oldestFirst.remove(segment);
    }
}
