package io.millrace.cli.console;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LinesTest {
    @Property(seed = "1", tries = 300)
    void splitsAsTheJdkDoesHoweverTheBytesTrickleIn(
            @ForAll @Chars({'a', '\r', '\n', '茶'}) @StringLength(max = 12) String text,
            @ForAll @IntRange(min = 1, max = 4) int bytesAtOnce)
            throws IOException {
        assertThat(linesOf(text.getBytes(UTF_8), bytesAtOnce))
                .isEqualTo(text.lines().toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void onlyALeadingByteOrderMarkIsDropped(String charset) throws IOException {
        assertThat(linesOf("\uFEFF茶😀\r\n\uFEFFčaj".getBytes(Charset.forName(charset)), 1))
                .containsExactly("茶😀", "\uFEFFčaj");
        assertThat(linesOf("\uFEFF".getBytes(Charset.forName(charset)), 1)).isEmpty();
    }

    @Test
    void brokenUtf16IsRefused() {
        assertThatIOException()
                .isThrownBy(() -> linesOf(new byte[] {(byte) 0xFF, (byte) 0xFE, 'a'}, 1))
                .withMessageContaining("UTF-16");
    }

    private static List<String> linesOf(byte[] bytes, int bytesAtOnce) throws IOException {
        var lines = new Lines(new ByteArrayInputStream(bytes) {
            @Override
            public synchronized int read(byte[] into, int offset, int length) {
                return super.read(into, offset, Math.min(length, bytesAtOnce));
            }

            @Override
            public synchronized int available() {
                return 0;
            }
        });
        var all = new ArrayList<String>();
        for (String line = lines.next(); line != null; line = lines.next()) {
            all.add(new String(line.getBytes(ISO_8859_1), UTF_8));
        }
        return all;
    }
}
