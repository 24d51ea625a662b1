package io.millrace.core.fetch;

/** Which offset ListOffsets asks for. The isolation is READ_UNCOMMITTED unless {@link #under} changes it. */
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

    /** The lowest offset whose record has a timestamp at or after this one. */
    public static OffsetQuery atOrAfter(long timestamp) {
        return new OffsetQuery(Kind.BY_TIME, timestamp, Isolation.READ_UNCOMMITTED);
    }

    public OffsetQuery under(Isolation newIsolation) {
        return new OffsetQuery(kind, timestamp, newIsolation);
    }
}
