package io.millrace.core.stats;

import java.util.concurrent.atomic.LongAdder;

/** Adds up {@link Traffic}. Shards that count at the same time do not contend. */
final class TrafficCounter {
    private final LongAdder producedBytes = new LongAdder();
    private final LongAdder producedRecords = new LongAdder();
    private final LongAdder fetchedBytes = new LongAdder();
    private final LongAdder fetchedRecords = new LongAdder();

    void onProduced(long records, long bytes) {
        producedRecords.add(records);
        producedBytes.add(bytes);
    }

    void onFetched(long records, long bytes) {
        fetchedRecords.add(records);
        fetchedBytes.add(bytes);
    }

    Traffic sum() {
        return new Traffic(producedBytes.sum(), producedRecords.sum(), fetchedBytes.sum(), fetchedRecords.sum());
    }
}
