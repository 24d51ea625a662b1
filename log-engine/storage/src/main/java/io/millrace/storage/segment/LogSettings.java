package io.millrace.storage.segment;

/**
 * What a topic sets for its logs.
 *
 * @param segmentMs the span of timestamps after which a segment is rolled
 * @param segmentJitterMs the most by which a segment is rolled earlier than that
 * @param producerExpirationMs how long an idle producer's sequence numbers are kept
 * @param deleteDelayMs how long the files of deleted segments, or of the deleted log, stay on the disk
 */
public record LogSettings(
        int segmentBytes,
        long segmentMs,
        long segmentJitterMs,
        int indexIntervalBytes,
        long producerExpirationMs,
        long deleteDelayMs) {
    /** In force while a log is recovered, before its topic's settings are known. */
    public static final LogSettings UNCONFIGURED = new LogSettings(1 << 30, Long.MAX_VALUE, 4096, Long.MAX_VALUE);

    /** Without jitter, and with files deleted at once. */
    public LogSettings(int segmentBytes, long segmentMs, int indexIntervalBytes, long producerExpirationMs) {
        this(segmentBytes, segmentMs, 0, indexIntervalBytes, producerExpirationMs, 0);
    }
}
