package io.millrace.core.logging;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.logging.LineBudget.Verdict;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LineBudgetTest {
    private long nowNs;
    private final LineBudget budget = new LineBudget(2, 3, Duration.ofNanos(100), () -> nowNs);

    @Test
    void aBusyKeyLeavesRoomForOthersAndEachPeriodStartsAfresh() {
        assertThat(Stream.of("a", "a", "a", "b", "c").map(budget::take))
                .containsExactly(
                        Verdict.WRITE, Verdict.WRITE, Verdict.KEY_EXHAUSTED, Verdict.WRITE, Verdict.TOTAL_EXHAUSTED);
        nowNs = 99;
        assertThat(budget.take("c")).isEqualTo(Verdict.TOTAL_EXHAUSTED);
        nowNs = 100;
        assertThat(Stream.of("a", "c").map(budget::take)).containsOnly(Verdict.WRITE);
    }
}
