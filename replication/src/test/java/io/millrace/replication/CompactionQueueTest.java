package io.millrace.replication;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class CompactionQueueTest {
    private int threads = 1;
    private final CompactionQueue queue =
            new CompactionQueue(() -> new CleanerLimits(1, true, threads, 1, 6000, 900, 1, 1), 8 * 1200);
    private final List<Long> granted = new ArrayList<>();

    @Test
    void twoLargeLogsShareTheMemoryAndTheThrottle() {
        ask(3, Long.MAX_VALUE);
        assertThat(granted).containsExactly(600L, 600L);
        assertThat(queue.bytesPerSecond()).isEqualTo(450);

        queue.release(600);
        assertThat(granted).hasSize(3);
    }

    @Test
    void fourSmallLogsCompactAtOnce() {
        ask(6, 10);
        assertThat(granted).containsExactly(10L, 10L, 10L, 10L);
    }

    @Test
    void cleanerThreadsAreAMinimumWithinTheSameMemory() {
        threads = 6;
        ask(7, Long.MAX_VALUE);
        assertThat(granted).hasSize(6).containsOnly(200L);
    }

    private void ask(int logs, long bytes) {
        for (int i = 0; i < logs; i++) {
            queue.acquire(bytes, granted::add);
        }
    }
}
