package io.millrace.node.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class BoundedTextTest {
    @Test
    void itEndsAtTheLastWholeLineAndSaysSo() {
        var text = new BoundedText(10);
        List.of("one", "two", "three", "4").forEach(text::add);

        assertThat(text.toPart("f").getContent().toStringUtf8()).isEqualTo("one\ntwo\n");
        assertThat(text.toPart("f").getOmission()).isEqualTo("Cut short at 10 bytes");
    }

    @Test
    void aNameStaysOnItsLine() {
        var text = new BoundedText(100);
        text.add("\ta\nb");

        assertThat(text.toPart("f").getContent().toStringUtf8()).isEqualTo("\ta\uFFFDb\n");
        assertThat(text.toPart("f").hasOmission()).isFalse();
    }
}
