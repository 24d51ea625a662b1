package io.millrace.core.settings.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextInputTest {
    @ParameterizedTest
    @CsvSource({
        "'', UTF-8, ''",
        "61, UTF-8, 61",
        "efbbbf, UTF-8, ''",
        "efbbbf610a62, UTF-8, 610a62",
        "efbb0aff, UTF-8, efbb0aff",
        "61efbbbf, UTF-8, 61efbbbf",
        "fffe, UTF-16LE, ''",
        "fffe0a006100, UTF-16LE, 0a006100",
        "feff000a0061, UTF-16BE, 000a0061",
        "fffefffe6100, UTF-16LE, 6100",
        "fefffeff0061, UTF-16BE, 0061"
    })
    void onlyALeadingMarkIsDroppedAndItNamesTheCharset(String input, String charset, String rest) throws IOException {
        TextInput text = TextInput.of(new ByteArrayInputStream(HexFormat.of().parseHex(input)));

        assertThat(text.charset()).isEqualTo(Charset.forName(charset));
        assertThat(HexFormat.of().formatHex(text.bytes().readAllBytes())).isEqualTo(rest);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a", "ab", "abc", "abcd"})
    void aTypedLineIsReadWithoutWaitingForTheNext(String line) throws IOException {
        TextInput text = TextInput.of(terminal(line + "\n", false));

        assertThat(new BufferedReader(new InputStreamReader(text.bytes(), text.charset())).readLine())
                .isEqualTo(line);
    }

    @Test
    void oneCtrlDEndsTheInput() throws IOException {
        assertThat(TextInput.of(terminal("a", true)).bytes().readAllBytes()).containsExactly('a');
    }

    /** Fails where a terminal would wait for more keys. */
    private static InputStream terminal(String typed, boolean endsWithCtrlD) {
        return new ByteArrayInputStream(typed.getBytes(UTF_8)) {
            private boolean hasCtrlD = endsWithCtrlD;

            @Override
            public synchronized int read() {
                return checked(super.read());
            }

            @Override
            public synchronized int read(byte[] into, int offset, int length) {
                return checked(super.read(into, offset, length));
            }

            private int checked(int result) {
                if (result < 0) {
                    assertThat(hasCtrlD).as("input is left to read").isTrue();
                    hasCtrlD = false;
                }
                return result;
            }
        };
    }
}
