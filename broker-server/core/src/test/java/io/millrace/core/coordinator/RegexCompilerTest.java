package io.millrace.core.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class RegexCompilerTest {
    @Test
    void aPatternMatchesWholeNames() {
        assertThat(RegexCompiler.compile("orders-(eu|us)-[0-9a-f]{8}(-\\d{1,4}){2}")
                        .value())
                .accepts("orders-eu-0123abcd-1-22")
                .rejects("orders-eu-0123abcd-1-22x", "orders-eu");
    }

    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void caseCanBeIgnoredForEveryLetter() {
        assertThat(RegexCompiler.compile("(?i)orders-[a-z\\x{80}-\\x{ffff}]+").value())
                .accepts("ORDERS-Ж", "orders-\u1c80")
                .rejects("orders-1");
        for (int letter = 0x80; letter < 0x20000; letter++) {
            if (Character.toLowerCase(letter) != letter || Character.toUpperCase(letter) != letter) {
                String text = Character.toString(letter);
                assertThat(RegexCompiler.compile("(?i)" + text + "[" + text + "]")
                                .value())
                        .accepts(text + text)
                        .rejects("!!");
            }
        }
        assertThat(RegexCompiler.compile("(?i)" + "[\\x{80}-\\x{ffff}]".repeat(20))
                        .error())
                .isEqualTo(ErrorCode.INVALID_REGULAR_EXPRESSION);
    }

    @Test
    void aBadOrHugePatternIsRefused() {
        for (String regex :
                List.of("(", "a(?=b)", "((a{1000}){1000}){1000}", "(a{1000}[)])\\Q\\E{1000}", "a".repeat(5001))) {
            assertThat(RegexCompiler.compile(regex).error()).as(regex).isEqualTo(ErrorCode.INVALID_REGULAR_EXPRESSION);
        }
    }

    @Test
    void theDeepestPatternsThatAreAllowedFitAThirdOfTheUsualStack() throws InterruptedException {
        List<IntFunction<String>> shapes = List.of(
                n -> "(".repeat(n) + "a" + ")".repeat(n),
                n -> "(".repeat(n) + "a" + ")*".repeat(n),
                n -> "a?".repeat(n),
                n -> "a{0," + n + "}",
                n -> "(a?){" + n + "}",
                n -> "^{" + n + "}a",
                n -> "^".repeat(n) + "a",
                n -> "(?:a|b".repeat(n) + ")".repeat(n));
        var matched = new AtomicInteger();
        Runnable deepen = () -> shapes.forEach(shape -> {
            int depth = 1;
            while (RegexCompiler.compile(shape.apply(depth + 1)).isOk()) {
                depth++;
            }
            if (RegexCompiler.compile(shape.apply(depth)).value().test("a")) {
                matched.incrementAndGet();
            }
        });

        var thread = new Thread(null, deepen, "small-stack", 340 << 10);
        thread.start();
        thread.join();

        assertThat(matched).hasValue(shapes.size());
    }
}
