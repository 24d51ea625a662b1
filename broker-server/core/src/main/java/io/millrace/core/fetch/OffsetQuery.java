package io.millrace.core.fetch;

/** Which offset of a partition is wanted. Queries read uncommitted until {@link #under} says otherwise. */
public record OffsetQuery(Kind kind, long timestamp, Isolation isolation) {
    public static final OffsetQuery EARLIEST = new OffsetQuery(Kind.EARLIEST, -1, Isolation.READ_UNCOMMITTED);
    public static final OffsetQuery LATEST = new OffsetQuery(Kind.LATEST, -1, Isolation.READ_UNCOMMITTED);
    public static final OffsetQuery MAX_TIMESTAMP = new OffsetQuery(Kind.MAX_TIMESTAMP, -1, Isolation.READ_UNCOMMITTED);

    /** Only BY_TIME uses the timestamp. */
    public enum Kind {
        EARLIEST,
        LATEST,
        MAX_TIMESTAMP,
        BY_TIME
    }

    /** The lowest offset whose record is stamped at or after this time. */
    public static OffsetQuery atOrAfter(long timestamp) {
        return new OffsetQuery(Kind.BY_TIME, timestamp, Isolation.READ_UNCOMMITTED);
    }

    public OffsetQuery under(Isolation newIsolation) {
        return new OffsetQuery(kind, timestamp, newIsolation);
    }
}
