package io.millrace.core.share;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** What has happened to share groups' records on one broker since it started. Thread-safe. */
public final class ShareCounts {
    /** The things that are counted. */
    public enum Event {
        DELIVERED,
        /** These count as delivered too. */
        REDELIVERED,
        ACCEPTED,
        RELEASED,
        REJECTED,
        LOCK_EXPIRED,
        DEAD_LETTER_WRITTEN,
        /** Rejected or at the delivery limit, in a group without a dead letter topic. */
        DISCARDED
    }

    private final Map<Event, LongAdder> records = new EnumMap<>(Event.class);

    public ShareCounts() {
        for (Event event : Event.values()) {
            records.put(event, new LongAdder());
        }
    }

    public long of(Event event) {
        return requireNonNull(records.get(event)).sum();
    }

    void add(Event event, long count) {
        requireNonNull(records.get(event)).add(count);
    }
}
