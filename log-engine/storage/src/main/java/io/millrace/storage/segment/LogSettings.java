package io.millrace.storage.segment;

/**
 * What a topic sets for its logs.
 *
 * @param segmentMs the span of timestamps after which a segment is rolled
 * @param segmentJitterMs the most by which a segment is rolled earlier than that
 * @param producerExpirationMs how long an idle producer's sequence numbers are kept
 */
public record LogSettings(
        int segmentBytes, long segmentMs, long segmentJitterMs, int indexIntervalBytes, long producerExpirationMs) {
    /** In force while a log is recovered, before its topic's settings are known. */
    public static final LogSettings UNCONFIGURED = new LogSettings(1 << 30, Long.MAX_VALUE, 4096, Long.MAX_VALUE);

    /** Without jitter. */
    public LogSettings(int segmentBytes, long segmentMs, int indexIntervalBytes, long producerExpirationMs) {
        this(segmentBytes, segmentMs, 0, indexIntervalBytes, producerExpirationMs);
    }
}
