package io.millrace.core.settings.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.core.settings.types.InvalidSettingException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PropertiesFileTest {
    private static final String CLEAN = "node.id=1\n# 配置\nlog.dirs=/数据,\\\n/b\n";

    @TempDir
    Path directory;

    static Stream<byte[]> sameAsClean() {
        return Stream.of(
                CLEAN.getBytes(UTF_8),
                ("\uFEFF" + CLEAN).getBytes(UTF_8),
                ("\uFEFF# joined files\n\uFEFF" + CLEAN).getBytes(UTF_8),
                ("\uFEFF" + CLEAN).getBytes(UTF_16LE),
                CLEAN.replace("\n", "\r\n").getBytes(UTF_8),
                CLEAN.replace("\n", "\r").getBytes(UTF_8),
                CLEAN.replace("\n", " \t\r\n  ").replace("=", " = ").getBytes(UTF_8),
                CLEAN.replace("\n", "\u00A0\n").replace("=", "\u00A0=\u00A0").getBytes(UTF_8),
                CLEAN.replace("=", "\u00A0= ").replace("id", "id ").getBytes(UTF_8),
                CLEAN.strip().getBytes(UTF_8));
    }

    @ParameterizedTest
    @MethodSource
    void sameAsClean(byte[] bytes) throws IOException {
        assertThat(read(bytes)).isEqualTo(Map.of("node.id", "1", "log.dirs", "/数据,/b"));
    }

    @Test
    void anotherEncodingIsRefusedOnlyWhereItMatters() throws IOException {
        assertThat(read("# café\na=b".getBytes(ISO_8859_1))).isEqualTo(Map.of("a", "b"));
        assertThatThrownBy(() -> read("log.dirs=/café".getBytes(ISO_8859_1)))
                .hasMessageContaining("log.dirs is not UTF-8");
        assertThatThrownBy(() -> read(CLEAN.getBytes(UTF_16LE))).hasMessageContaining("not UTF-8");
    }

    @Test
    void anUnreadableFileIsNamedWithTheCause() {
        assertThatThrownBy(() -> PropertiesFile.read(directory.resolve("absent")))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContainingAll("absent", "no such file");
        assertThatThrownBy(() -> PropertiesFile.read(directory)).isInstanceOf(InvalidSettingException.class);
        assertThatThrownBy(() -> read("log.dirs=C:\\users".getBytes(UTF_8))).hasMessageContaining("backslash");
        assertThatThrownBy(() -> read("#".repeat(2_000_000).getBytes(UTF_8))).hasMessageContaining("larger than");
    }

    private Map<String, String> read(byte[] bytes) throws IOException {
        return PropertiesFile.read(Files.write(directory.resolve("server.properties"), bytes));
    }
}
