package io.millrace.cli.perf;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SendStatsTest {
    private final SendStats stats = new SendStats(1_000);

    @Test
    void ratesAndPercentilesAreExact() {
        for (int latencyMs = 0; latencyMs < 2_000; latencyMs++) {
            stats.add(1 << 20, latencyMs);
        }
        assertThat(stats.intervalLine(5_000))
                .isEqualTo("2000 records sent, 500.0 records/sec (500.00 MB/sec), 999.5 ms avg latency,"
                        + " 1999.0 ms max latency.");
        assertThat(stats.summaryLine("records", 5_000))
                .isEqualTo("2000 records sent, 500.000000 records/sec (500.00 MB/sec), 999.50 ms avg latency,"
                        + " 1999.00 ms max latency, 1000 ms 50th, 1900 ms 95th, 1980 ms 99th, 1998 ms 99.9th.");
    }

    @Test
    void zeroRecordsInZeroTimeGiveFiniteFigures() {
        assertThat(stats.summaryLine("records", 1_000))
                .startsWith("0 records sent, 0.000000")
                .doesNotContain("NaN");
    }
}
