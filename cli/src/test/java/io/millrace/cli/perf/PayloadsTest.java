package io.millrace.cli.perf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PayloadsTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aMarkedFileGivesUtf8PayloadsWithoutTheMark(String charset) throws IOException {
        assertThat(firstPayloadOf("\uFEFF茶\r\n".getBytes(Charset.forName(charset))))
                .isEqualTo("茶".getBytes(UTF_8));
    }

    @Test
    void anotherEncodingIsRefused() {
        assertThatThrownBy(() -> firstPayloadOf("café".getBytes(ISO_8859_1))).hasMessageContaining("not UTF-8");
    }

    private byte[] firstPayloadOf(byte[] bytes) throws IOException {
        Path file = Files.write(directory.resolve("payloads"), bytes);
        return new Payloads().payloadsIn(file).get(0);
    }
}
