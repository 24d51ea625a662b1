package io.millrace.security;

/** The wait after a failure, which doubles with each one in a row (KIP-580). */
public record RetryBackoff(long firstMs, long maxMs) {
    /** Even with settings of 0, a server that is down is not called in a tight loop. */
    private static final long MIN_MS = 10;

    /** Reads {@code PREFIX.retry.backoff.ms} and {@code PREFIX.retry.backoff.max.ms}. */
    public static RetryBackoff of(SecurityProperties properties, String prefix) {
        return new RetryBackoff(
                properties.wholeNumber(prefix + ".retry.backoff.ms", 100),
                properties.wholeNumber(prefix + ".retry.backoff.max.ms", 10_000));
    }

    public long afterFailures(int count) {
        return Math.max(MIN_MS, (long) Math.min((double) maxMs, Math.scalb((double) firstMs, count - 1)));
    }
}
