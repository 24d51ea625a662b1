package io.millrace.system.scripts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs the built distribution's scripts in the C locale, with their pid files and logs in the test's own directory. */
public final class Scripts implements AutoCloseable {
    public static final Path BIN =
            Path.of("../../deploy/target/millrace/bin").toAbsolutePath().normalize();
    public static final Duration TIMEOUT = Duration.ofSeconds(90);

    /**
     * A node that lives for seconds would spend half of its CPU time in the optimising compiler. With eight processors,
     * a node whose settings the test does not write has four shards, like those of {@code TestCluster}.
     */
    public static final String JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:ActiveProcessorCount=8";

    private static boolean hasArchive;

    /** A script that has been started. */
    public record Run(Process process, Path outFile, Path errFile) {
        public String out() {
            return new String(bytesOf(outFile), UTF_8);
        }

        public String err() {
            return new String(bytesOf(errFile), UTF_8);
        }

        JsonElement json() {
            return JsonParser.parseString(out());
        }

        byte[] outBytes() {
            return bytesOf(outFile);
        }

        /** Writes to its standard input, and leaves that open. */
        public Run type(byte[] input) throws IOException {
            process.getOutputStream().write(input);
            process.getOutputStream().flush();
            return this;
        }

        public Run type(String input) throws IOException {
            return type(input.getBytes(UTF_8));
        }

        /** Ends its input, and waits for it. */
        public Run exits(int expected) throws IOException {
            process.getOutputStream().close();
            int code = process.onExit()
                    .orTimeout(TIMEOUT.toSeconds(), SECONDS)
                    .join()
                    .exitValue();
            assertThat(code).as("exit code, after %s%s", out(), err()).isEqualTo(expected);
            return this;
        }

        public Run terminate() {
            // Process.destroy would also close the streams.
            process.toHandle().destroy();
            return this;
        }

        public Run awaitOutput(String text) {
            await().atMost(TIMEOUT).until(() -> (out() + err()).contains(text) || !process.isAlive());
            assertThat(out() + err()).contains(text);
            return this;
        }

        private static byte[] bytesOf(Path file) {
            try {
                return Files.readAllBytes(file);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    public final Map<String, String> environment = new HashMap<>();

    private final Path directory;
    private final List<ProcessHandle> started = new ArrayList<>();

    public Scripts(Path directory) {
        assertThat(BIN)
                .as("the distribution; build it with ./mvnw -DskipTests package")
                .isDirectory();
        this.directory = directory;
        environment.put("LC_ALL", "C");
        environment.put("JAVA_HOME", System.getProperty("java.home"));
        environment.put("MILLRACE_PID_DIR", pidDirectory().toString());
        environment.put("XDG_CACHE_HOME", sharedCache());
        environment.put("KAFKA_JVM_PERFORMANCE_OPTS", JVM_OPTIONS);
        environment.put("LOG_DIR", directory.resolve("logs").toString());
    }

    /**
     * The cache directory that all tests share, apart from the user's own. Its class archive is made here, before a
     * busy machine runs many scripts at once.
     */
    public static synchronized String sharedCache() {
        String cache = Path.of("target").toAbsolutePath().toString();
        if (!hasArchive) {
            var format = new ProcessBuilder(BIN.resolve("kafka-storage.sh").toString(), "format", "--help");
            format.environment().putAll(Map.of("XDG_CACHE_HOME", cache, "JAVA_HOME", System.getProperty("java.home")));
            try {
                format.redirectOutput(ProcessBuilder.Redirect.DISCARD)
                        .start()
                        .onExit()
                        .join();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            hasArchive = true;
        }
        return cache;
    }

    /** Writes the settings as they are, one {@code key=value} on each line, and returns the file. */
    public static Path writeProperties(Path file, Map<String, String> settings) throws IOException {
        return Files.write(
                file, settings.entrySet().stream().map(Object::toString).toList());
    }

    Path pidDirectory() {
        return directory.resolve("pids");
    }

    /** Strings are split at blanks; anything else is one word. The script may be an absolute path. */
    private ProcessBuilder command(String script, Object... words) {
        var command = new ArrayList<>(List.of(BIN.resolve(script).toString()));
        for (Object word : words) {
            command.addAll(word instanceof String text ? List.of(text.split(" ")) : List.of(word.toString()));
        }
        var builder = new ProcessBuilder(command).directory(directory.toFile());
        builder.environment().putAll(environment);
        return builder;
    }

    public Run start(String script, Object... words) throws IOException {
        Path out = Files.createTempFile(directory, "out", ".txt");
        Path err = Files.createTempFile(directory, "err", ".txt");
        Process process = command(script, words)
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
        killAtEnd(process.toHandle());
        return new Run(process, out, err);
    }

    void killAtEnd(ProcessHandle process) {
        started.add(process);
    }

    @Override
    public void close() {
        started.forEach(ProcessHandle::destroyForcibly);
        await().atMost(TIMEOUT)
                .until(() -> started.stream()
                        .noneMatch(process -> process.info().command().isPresent()));
    }
}
