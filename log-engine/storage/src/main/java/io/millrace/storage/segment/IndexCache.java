package io.millrace.storage.segment;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The indexes of flushed, rolled segments that were read lately. Thread-safe. */
public final class IndexCache {
    private static final int MAX_INDEXES = 256;
    private static final int MAX_TRANSACTION_ENTRIES = 65_536;

    private final Map<Segment, SegmentIndex> oldestFirst = new LinkedHashMap<>(16, 0.75f, true);

    private int transactionEntries;

    synchronized @Nullable SegmentIndex get(Segment segment) {
        return oldestFirst.get(segment);
    }

    synchronized void put(Segment segment, SegmentIndex index) {
        remove(segment);
        oldestFirst.put(segment, index);
        transactionEntries += index.transactions().size();
        while (oldestFirst.size() > MAX_INDEXES
                || (transactionEntries > MAX_TRANSACTION_ENTRIES && oldestFirst.size() > 1)) {
            remove(oldestFirst.keySet().iterator().next());
        }
    }

    synchronized void remove(Segment segment) {
        SegmentIndex removed = oldestFirst.remove(segment);
        if (removed != null) {
            transactionEntries -= removed.transactions().size();
        }
    }
}
