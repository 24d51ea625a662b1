package io.millrace.core.fetch;

/** A fetch waits up to {@code maxWaitMs} for {@code minBytes}. Only its first batch may exceed {@code maxBytes}. */
public record FetchLimits(int maxWaitMs, int minBytes, int maxBytes, Isolation isolation, ReadSource source) {
    public FetchLimits(int maxWaitMs, int minBytes, int maxBytes, Isolation isolation) {
        this(maxWaitMs, minBytes, maxBytes, isolation, ReadSource.LEADER);
    }

    public FetchLimits(int maxWaitMs, int minBytes, int maxBytes) {
        this(maxWaitMs, minBytes, maxBytes, Isolation.READ_UNCOMMITTED);
    }

    /** Whether a partition looks the same under both. */
    boolean seesSameAs(FetchLimits other) {
        return isolation == other.isolation && source.mayBeFollower() == other.source.mayBeFollower();
    }
}
