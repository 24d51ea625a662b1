package io.millrace.common;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecentLogTest {
    @Test
    void itKeepsTheLastMebibyteInOrder() {
        var log = new RecentLog();
        IntStream.range(0, 5000).forEach(number -> log.add(String.format("%01023d", number)));

        assertThat(log.lines())
                .map(Integer::valueOf)
                .isEqualTo(IntStream.range(5000 - 1024, 5000).boxed().toList());
    }

    @Test
    void aHugeLineDoesNotPushOutTheOthers() {
        var log = new RecentLog();
        log.add("first");
        log.add("x".repeat(2 << 20));

        assertThat(log.lines()).containsExactly("first", "x".repeat(8192));
    }
}
