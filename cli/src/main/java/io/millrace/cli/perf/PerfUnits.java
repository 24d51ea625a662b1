package io.millrace.cli.perf;

/** The units of Kafka's tools. */
final class PerfUnits {
    private static final double BYTES_PER_MB = 1024 * 1024;

    private PerfUnits() {}

    /** A monotonic clock, for measuring intervals. */
    static long nowMs() {
        return System.nanoTime() / 1_000_000;
    }

    static double megabytes(long bytes) {
        return bytes / BYTES_PER_MB;
    }

    /** Less than a millisecond counts as one, so the result is always a number. */
    static double perSecond(double amount, long elapsedMs) {
        return 1000 * amount / Math.max(1, elapsedMs);
    }
}
