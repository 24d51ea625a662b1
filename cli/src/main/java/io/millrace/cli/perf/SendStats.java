package io.millrace.cli.perf;

import java.util.Arrays;
import java.util.Locale;

/** The throughput and latency histogram of the records that were acknowledged in one period. */
final class SendStats {
    /** Percentiles are exact up to here, which is 17 minutes. */
    private static final int MAX_LATENCY_MS = (1 << 20) - 1;

    private final long startMs;
    private long[] countByLatency = new long[1];
    private long records;
    private long bytes;
    private long totalLatencyMs;
    private long maxLatencyMs;

    SendStats(long startMs) {
        this.startMs = startMs;
    }

    void add(int valueBytes, long latencyMs) {
        records++;
        bytes += valueBytes;
        totalLatencyMs += latencyMs;
        maxLatencyMs = Math.max(maxLatencyMs, latencyMs);
        int slot = (int) Math.min(latencyMs, MAX_LATENCY_MS);
        if (slot >= countByLatency.length) {
            countByLatency = Arrays.copyOf(countByLatency, 2 * Integer.highestOneBit(slot));
        }
        countByLatency[slot]++;
    }

    long startMs() {
        return startMs;
    }

    long records() {
        return records;
    }

    String intervalLine(long nowMs) {
        return String.format(
                Locale.ROOT,
                "%d records sent, %.1f records/sec (%.2f MB/sec), %.1f ms avg latency, %.1f ms max latency.",
                records,
                PerfUnits.perSecond((double) records, nowMs - startMs),
                PerfUnits.perSecond(PerfUnits.megabytes(bytes), nowMs - startMs),
                average(totalLatencyMs),
                (double) maxLatencyMs);
    }

    String summaryLine(String noun, long nowMs) {
        return String.format(
                Locale.ROOT,
                "%d %s sent, %f records/sec (%.2f MB/sec), %.2f ms avg latency, %.2f ms max latency,"
                        + " %d ms 50th, %d ms 95th, %d ms 99th, %d ms 99.9th.",
                records,
                noun,
                PerfUnits.perSecond((double) records, nowMs - startMs),
                PerfUnits.perSecond(PerfUnits.megabytes(bytes), nowMs - startMs),
                average(totalLatencyMs),
                (double) maxLatencyMs,
                latencyAt(500),
                latencyAt(950),
                latencyAt(990),
                latencyAt(999));
    }

    MetricsTable metrics(String clientId, long nowMs) {
        return new MetricsTable(clientId)
                .add("producer-metrics:record-send-rate", PerfUnits.perSecond((double) records, nowMs - startMs))
                .add("producer-metrics:record-send-total", (double) records)
                .add("producer-metrics:record-size-avg", average(bytes));
    }

    private double average(long total) {
        return (double) total / Math.max(1, records);
    }

    private int latencyAt(int perMille) {
        long rank = records * perMille / 1000;
        for (int latencyMs = 0; latencyMs < countByLatency.length; latencyMs++) {
            rank -= countByLatency[latencyMs];
            if (rank < 0) {
                return latencyMs;
            }
        }
        return 0;
    }
}
