package io.millrace.system.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.Map;
import org.slf4j.LoggerFactory;

/**
 * Kafka's consumer in a JVM of its own. Its large fetches cause collections of 10 to 90 ms, which would count in any
 * latency that the same JVM measures.
 */
final class ReaderProcess implements AutoCloseable {
    private final Process process;
    private final int recordBytes;

    ReaderProcess(BenchmarkCluster cluster, int recordBytes) throws IOException {
        this.recordBytes = recordBytes;
        this.process = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-Xmx1g",
                        "-cp",
                        System.getProperty("java.class.path"),
                        ReaderProcess.class.getName(),
                        cluster.bootstrapServers(),
                        Integer.toString(recordBytes))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    /** Reads what {@link NumberedRecords} has written, and returns the MB/s. */
    double read(String topic, int records) {
        try {
            Writer requests = process.outputWriter(UTF_8);
            requests.write(topic + " " + records + "\n");
            requests.flush();
            String seconds = process.inputReader(UTF_8).readLine();
            assertThat(seconds).as("the reader's answer").isNotNull();
            return records / 1e6 * recordBytes / Double.parseDouble(seconds);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }

    /** Takes a topic and its number of records on each line, and answers with the seconds that reading them took. */
    public static void main(String[] arguments) {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.OFF);
        RecordValues values = RecordValues.random(Integer.parseInt(arguments[1]));
        new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines().forEach(line -> {
            String[] words = line.split(" ", 2);
            long startNs = System.nanoTime();
            try (var reader = BenchmarkClient.KAFKA.reader(Map.of("bootstrap.servers", arguments[0]), words[0])) {
                new RecordTally(values, true, 0).expect(Integer.parseInt(words[1]), reader);
                System.out.println((System.nanoTime() - startNs) / 1e9);
            }
        });
    }
}
