package io.millrace.core.fetch;

import java.util.List;

/** Which offset ListOffsets asks for. The isolation is READ_UNCOMMITTED unless {@link #under} changes it. */
public record OffsetQuery(Kind kind, long timestamp, Isolation isolation) {
    public static final OffsetQuery EARLIEST = new OffsetQuery(Kind.EARLIEST, -1, Isolation.READ_UNCOMMITTED);
    public static final OffsetQuery LATEST = new OffsetQuery(Kind.LATEST, -1, Isolation.READ_UNCOMMITTED);
    public static final OffsetQuery MAX_TIMESTAMP = new OffsetQuery(Kind.MAX_TIMESTAMP, -1, Isolation.READ_UNCOMMITTED);

    /** For the timestamps from -1 downwards. */
    private static final List<Kind> SPECIAL = List.of(
            Kind.LATEST,
            Kind.EARLIEST,
            Kind.MAX_TIMESTAMP,
            Kind.EARLIEST_LOCAL,
            Kind.LATEST_TIERED,
            Kind.EARLIEST_PENDING_UPLOAD);

    /** Only BY_TIME uses the timestamp. */
    public enum Kind {
        EARLIEST,
        LATEST,
        /** The first offset that is read from the leader's disk (KIP-405). */
        EARLIEST_LOCAL,
        /** The last offset in the object store (KIP-1005). */
        LATEST_TIERED,
        /** The one after that (KIP-1023). */
        EARLIEST_PENDING_UPLOAD,
        MAX_TIMESTAMP,
        BY_TIME
    }

    /** The query that a timestamp of ListOffsets stands for. Throws for one below -6. */
    public static OffsetQuery of(long timestamp) {
        return timestamp >= 0
                ? atOrAfter(timestamp)
                : new OffsetQuery(SPECIAL.get((int) (-1 - timestamp)), -1, Isolation.READ_UNCOMMITTED);
    }

    /** The lowest offset whose record has a timestamp at or after this one. */
    public static OffsetQuery atOrAfter(long timestamp) {
        return new OffsetQuery(Kind.BY_TIME, timestamp, Isolation.READ_UNCOMMITTED);
    }

    public OffsetQuery under(Isolation newIsolation) {
        return new OffsetQuery(kind, timestamp, newIsolation);
    }
}
