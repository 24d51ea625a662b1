package io.millrace.replication.isr;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LagTimerTest {
    private final LagTimer timer = new LagTimer();

    @Test
    void lagRunsFromTheFirstAppendThatAStoppedFollowerLacks() {
        timer.update(10, 10, 0);
        assertThat(timer.lagMs(5_000)).isZero();

        timer.update(10, 11, 6_000);
        timer.update(10, 12, 7_000);
        assertThat(timer.lagMs(9_000)).isEqualTo(3_000);

        timer.update(12, 12, 7_000);
        assertThat(timer.lagMs(9_000)).isZero();
    }

    @Test
    void aFollowerThatKeepsPaceWithoutEverHavingAllLagsLittle() {
        for (int end = 1; end <= 1000; end++) {
            timer.update(end - 1, end, end * 10L);
        }

        assertThat(timer.lagMs(10_000)).isEqualTo(10);
    }

    @Test
    void aFollowerThatCatchesUpSlowlyKeepsItsLag() {
        timer.update(0, 1, 0);
        timer.update(0, 1000, 60_000);
        timer.update(500, 1000, 60_000);

        assertThat(timer.lagMs(61_000)).isEqualTo(61_000);
    }
}
