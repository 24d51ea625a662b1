package io.millrace.core.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.ErrorCode;
import java.util.List;
import org.junit.jupiter.api.Test;

class PatternsTest {
    @Test
    void aPatternMatchesWholeNames() {
        assertThat(Patterns.compile("orders-(eu|us)-[0-9a-f]{8}(-\\d{1,4}){2}").value())
                .accepts("orders-eu-0123abcd-1-22")
                .rejects("orders-eu-0123abcd-1-22x", "orders-eu");
    }

    @Test
    void aBadOrHugePatternIsRefused() {
        for (String regex :
                List.of("(", "a(?=b)", "((a{1000}){1000}){1000}", "(a{1000}[)])\\Q\\E{1000}", "a".repeat(5000))) {
            assertThat(Patterns.compile(regex).error()).as(regex).isEqualTo(ErrorCode.INVALID_REGULAR_EXPRESSION);
        }
    }

    @Test
    void theDeepestPatternsThatAreAllowedFitTheStack() {
        for (String regex : List.of(
                "(".repeat(2040) + "a" + ")".repeat(2040),
                "a?".repeat(2040),
                "a{0,1000}".repeat(4),
                "(a?){400}",
                "(".repeat(1300) + "a" + ")*".repeat(1300))) {
            assertThat(Patterns.compile(regex).value()).accepts("a").rejects("b");
        }
    }
}
