package io.millrace.system.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** librdkafka, through the pipes of a kcat process. Each value must be one line of text, and has no key. */
final class Kcat {
    private static final int PIPE_BYTES = 64 << 10;

    private Kcat() {}

    static boolean isInstalled() {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, "kcat")));
    }

    /** A flush ends the process, whose exit code tells whether every record was acknowledged. */
    static BenchmarkClient.Writer writer(Map<String, Object> settings, String topic) {
        Process kcat = start(settings, topic, "-P", "-X", "enable.idempotence=true");
        var lines = new PrintStream(new BufferedOutputStream(kcat.getOutputStream(), PIPE_BYTES), false, UTF_8);
        return new BenchmarkClient.Writer(
                (key, value, outcome) -> {
                    lines.writeBytes(value);
                    lines.write('\n');
                },
                () -> {
                    lines.close();
                    assertThat(kcat.onExit().join().exitValue())
                            .as("kcat's exit code")
                            .isZero();
                },
                kcat::destroyForcibly);
    }

    static BenchmarkClient.Reader reader(Map<String, Object> settings, String topic) {
        Process kcat = start(settings, topic, "-C", "-o", "beginning", "-e", "-q", "-f", "%p %s\\n");
        Iterator<String> lines = kcat.inputReader(UTF_8).lines().iterator();
        return new BenchmarkClient.Reader(
                sink -> {
                    String[] partitionAndValue = lines.next().split(" ", 2);
                    sink.accept(partitionAndValue[1].getBytes(UTF_8), Integer.parseInt(partitionAndValue[0]));
                },
                kcat::destroyForcibly);
    }

    private static Process start(Map<String, Object> settings, String topic, String... arguments) {
        var command = new ArrayList<>(
                List.of("kcat", "-b", settings.get("bootstrap.servers").toString(), "-t", topic));
        command.addAll(List.of(arguments));
        try {
            return new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
