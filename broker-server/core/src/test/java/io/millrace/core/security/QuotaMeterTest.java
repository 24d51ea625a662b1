package io.millrace.core.security;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class QuotaMeterTest {
    private static final int RATE = 1000;

    private final QuotaMeter meter = new QuotaMeter(11, 1000, RATE);

    @Example
    void anIdleClientMayBurstTenSecondsOfQuotaAndIsThrottledBeyond() {
        assertThat(meter.record(10 * RATE, 0)).isZero();
        assertThat(meter.record(2 * RATE, 0)).isEqualTo(2000);
        assertThat(meter.remainingMs(1500)).isEqualTo(500);
        assertThat(meter.record(RATE, 60_000)).isZero();
    }

    @Example
    void aBatchLargerThanTheBurstIsNotWithheld() {
        assertThat(meter.throttleBefore(50 * RATE, 0)).isZero();
        meter.record(50 * RATE, 0);
        assertThat(meter.throttleBefore(50 * RATE, 20_000))
                .as("its throttle outlasts the windows")
                .isEqualTo(20_000);
    }

    @Property(seed = "1", tries = 50)
    void aClientThatHeedsItsThrottlesGetsAboutItsRate(@ForAll @IntRange(min = 10, max = RATE) int bytesEach) {
        var own = new QuotaMeter(11, 1000, RATE);
        long seconds = 1000;
        long bytes = 0;
        for (long nowMs = 0; nowMs < seconds * 1000; bytes += bytesEach) {
            nowMs += 1 + own.record(bytesEach, nowMs);
        }
        assertThat((double) bytes / seconds).isBetween(0.85 * RATE, 1.15 * RATE);
    }
}
