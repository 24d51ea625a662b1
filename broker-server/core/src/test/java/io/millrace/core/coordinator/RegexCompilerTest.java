package io.millrace.core.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
    void ordinaryPatternsAreAllowed() {
        assertThat(RegexCompiler.compile("t[a-z0-9._-]{1,249}").value())
                .accepts("t" + "x".repeat(249))
                .rejects("t");
        assertThat(RegexCompiler.compile("^\\w{1,249}\\.\\w{1,249}\\.(v\\d+|[[:alpha:]]{0,1000})$")
                        .value())
                .accepts("a.b.v1");
        for (String form : List.of("(^team-%d\\.orders\\..*)", "team-%d\\.orders\\.[a-z]{1,10}")) {
            String prefixes = IntStream.range(0, 200).mapToObj(form::formatted).collect(Collectors.joining("|"));
            assertThat(RegexCompiler.compile(prefixes).value())
                    .accepts("team-199.orders.eu")
                    .rejects("team-200.orders.eu");
        }
    }

    @Test
    void noRandomPatternIsMuchLargerThanItsCost() {
        var random = new Random(1);
        String[] pieces =
                "( ( ) ) (?: (?i) [ [^ ] - [:alpha:] \\ \\Q \\E \\d \\pL a b . ^ | * + ? {9} {2,9} {9,} {09} { }"
                        .split(" ", -1);
        int valid = 0;
        for (int round = 0; round < 30_000; round++) {
            String regex = random.ints(1 + random.nextInt(10), 0, pieces.length)
                    .mapToObj(at -> pieces[at])
                    .collect(Collectors.joining());
            long estimate = RegexCost.of(regex).steps();
            if (RegexCompiler.compile(regex).isOk()) {
                valid++;
                // A star over what may match nothing takes a second branch.
                assertThat((long) com.google.re2j.Pattern.compile(regex).programSize())
                        .as(regex)
                        .isLessThanOrEqualTo(2 * estimate);
            }
        }
        assertThat(valid).isGreaterThan(3000);
    }

    @Test
    void aBadOrHugePatternIsRefused() {
        for (String regex : List.of(
                "(",
                "a(?=b)",
                "((a{1000}){1000}){1000}",
                "(a{1000}[)])\\Q\\E{1000}",
                "a".repeat(10_001),
                "(a{1000})(?i){1000}",
                "(a{1000}[])]){1000}",
                "(a{1000}[^])]){1000}",
                "(a{1000}[[:alpha:])]){1000}",
                "(a{1000}\\)){1000}",
                "(a{1000}\\Q)\\E){1000}",
                "(a{1000}[+-[:alpha:]){1000}]",
                "((a{1000,}){1000,})",
                "(a{1000}[+-\\x41-[:alpha:])]){1000}",
                "(a{1000}[+-\\101-[:alpha:])]){1000}")) {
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
                n -> "(?:a|b".repeat(n) + ")".repeat(n),
                n -> "(?:a|b){1," + n + "}",
                n -> "b*c|".repeat(n) + "a",
                n -> ".".repeat(n) + "x|" + ".".repeat(n) + "y|a",
                n -> "a" + "(?i)?".repeat(n));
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
