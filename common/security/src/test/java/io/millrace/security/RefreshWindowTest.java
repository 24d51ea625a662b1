package io.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefreshWindowTest {
    @ParameterizedTest
    @CsvSource({"3600000, 2880000", "600000, 300000", "360001, 60001", "100000, 80000", "-5, 250"})
    void kafkasDefaultsLeaveTheBufferWhereItFits(long remainingMs, long delayMs) {
        assertThat(new RefreshWindow(0.8, 0, 60_000, 300_000).delayMs(remainingMs))
                .isEqualTo(delayMs);
    }
}
