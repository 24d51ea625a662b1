package io.millrace.core.fetch;

/** A fetch waits up to {@code maxWaitMs} for {@code minBytes}. Only its first batch may exceed {@code maxBytes}. */
public record FetchLimits(int maxWaitMs, int minBytes, int maxBytes, Isolation isolation) {
    public FetchLimits(int maxWaitMs, int minBytes, int maxBytes) {
        this(maxWaitMs, minBytes, maxBytes, Isolation.READ_UNCOMMITTED);
    }
}
