package io.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.storage.io.AppendMethod;
import io.millrace.storage.io.LocalDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A limit on file size makes a real kernel refuse a write half-way, as a full disk does, without needing root. */
@EnabledOnOs(OS.LINUX)
class RefusedWriteTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource(AppendMethod.class)
    void theProcessLivesAndLeavesNoPartialBatch(AppendMethod method) throws Exception {
        Path data = Files.createDirectory(directory.resolve("data"));
        Path output = directory.resolve("output");
        Process writer = new ProcessBuilder(
                        "sh",
                        "-c",
                        "ulimit -f 256 && exec \"$@\"",
                        "sh",
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        Writer.class.getName(),
                        method.name(),
                        data.toString())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(writer.waitFor(2, TimeUnit.MINUTES)).isTrue();
        } finally {
            writer.destroyForcibly();
        }
        assertThat(writer.exitValue()).as(Files.readString(output)).isZero();

        try (TestStore broker = TestStore.onFiles(data)) {
            int count = (int) broker.log().endOffset();
            assertThat(output).content().contains("refused at " + count);
            assertThat(Logs.values(broker.log())).hasSizeGreaterThan(100).isEqualTo(Logs.numbered(count));
        }
    }

    static final class Writer {
        private Writer() {}

        public static void main(String[] arguments) throws IOException {
            var broker = new TestStore(new LocalDisk(AppendMethod.valueOf(arguments[0])), Path.of(arguments[1]));
            broker.settings = Logs.ONE_SEGMENT;
            PartitionLog log = broker.log();

            assertThatThrownBy(() -> Logs.fill(log, 10_000)).isInstanceOf(IOException.class);

            assertThat(broker.directory().segment(0)).hasSize(log.sizeInBytes());
            assertThat(Logs.values(log)).isEqualTo(Logs.numbered((int) log.endOffset()));
            System.out.println("refused at " + log.endOffset());
        }
    }
}
