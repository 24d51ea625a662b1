package io.millrace.remote;

import java.util.concurrent.atomic.LongAdder;

/** What a broker has done with its object store since it started. Thread-safe. */
public record RemoteStats(
        LongAdder uploadedBytes,
        LongAdder uploadErrors,
        LongAdder fetchedBytes,
        LongAdder fetchErrors,
        LongAdder deletedObjects,
        LongAdder deleteErrors) {
    RemoteStats() {
        this(new LongAdder(), new LongAdder(), new LongAdder(), new LongAdder(), new LongAdder(), new LongAdder());
    }
}
