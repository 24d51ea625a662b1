package io.millrace.core.health;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.replication.LogIntegrity;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScrubStatusTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            # start, end, interval, now, overdue
            -1, -1, 100000, 900000, false
            10, -1, 100000, 100010, false
            10, -1, 100000, 100011, true
            10,  5, 100000, 100011, true
            10, 20, 100000, 100011, false
            10,  5,   1000,  60010, false
            """)
    void aPassIsOverdueOnceItOutlastsItsInterval(
            long startMs, long endMs, long intervalMs, long nowMs, boolean overdue) {
        var integrity = new LogIntegrity(0, endMs, startMs, 0, 0, List.of());

        assertThat(ScrubStatus.of(integrity, intervalMs, nowMs).isOverdue()).isEqualTo(overdue);
    }
}
