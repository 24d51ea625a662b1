package io.millrace.core.logging;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class LogFieldsTest {
    @Test
    void whatBreaksOrReordersALineIsEscapedAndOtherTextIsKept() {
        assertThat(new LogFields()
                        .add("id", "\"\\\n\u0085\u2029\u202e\ud800 é😀")
                        .toString())
                .isEqualTo("{\"id\":\"\\\"\\\\\\u000a\\u0085\\u2029\\u202e\\ud800 é😀\"}");
    }

    @Test
    void longValuesAndListsAreCut() {
        assertThat(new LogFields().add("id", "😀".repeat(301)).toString())
                .isEqualTo("{\"id\":\"" + "😀".repeat(300) + "...\"}");
        assertThat(new LogFields(20)
                        .addList("l", List.of(1, 2, 3, 4), (n, item) -> item.add("n", n))
                        .toString())
                .isEqualTo("{\"l\":[{\"n\":1},{\"n\":2}],\"l_omitted\":2}");
    }
}
