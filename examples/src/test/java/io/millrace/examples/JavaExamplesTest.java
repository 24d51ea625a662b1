package io.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.consumer.Consumer;
import io.millrace.client.consumer.IsolationLevel;
import io.millrace.client.consumer.OffsetReset;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.embedded.EmbeddedCluster;
import io.millrace.embedded.MillraceExtension;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("slow")
class JavaExamplesTest {
    /** A member that is killed keeps its partitions until its session ends. */
    @RegisterExtension
    static final MillraceExtension MILLRACE = new MillraceExtension(EmbeddedCluster.builder()
            .setting("group.consumer.min.session.timeout.ms", 6_000)
            .setting("group.consumer.session.timeout.ms", 6_000)
            .setting("group.consumer.min.heartbeat.interval.ms", 500)
            .setting("group.consumer.heartbeat.interval.ms", 500));

    private final List<Process> started = new ArrayList<>();

    @AfterEach
    void endPrograms() {
        started.forEach(Process::destroyForcibly);
    }

    @Test
    void theGroupResumesWhereItsLastMemberStopped() throws Exception {
        assertThat(produce("words", "one", "two")).containsExactly("one -> words-0@0", "two -> words-0@1");
        assertThat(consume(2)).containsExactly("words-0@0: one", "words-0@1: two");

        produce("words", "three");
        assertThat(consume(1)).containsExactly("words-0@2: three");
    }

    @Test
    void aCopyThatIsKilledNeitherLosesNorRepeatsARecord() throws Exception {
        List<Integer> numbers = IntStream.range(0, 20_000).boxed().toList();
        write(numbers.subList(0, 19_000));
        Process first = java(ExactlyOnceCopy.class, "source", "target");
        assertThat(first.inputReader(UTF_8).readLine()).startsWith("Copied");
        first.destroyForcibly().waitFor();

        write(numbers.subList(19_000, numbers.size()));
        Process second = java(ExactlyOnceCopy.class, "source", "target");

        var copies = new ArrayList<Integer>();
        try (var consumer = Consumer.builder(Serde.bytes(), Serde.integers())
                .bootstrapServers(MILLRACE.bootstrapServers())
                .offsetReset(OffsetReset.EARLIEST)
                .isolationLevel(IsolationLevel.READ_COMMITTED)
                .build()) {
            consumer.assign(consumer.partitionsOf("target"));
            while (!copies.contains(numbers.size() - 1)) {
                assertThat(second.isAlive()).isTrue();
                consumer.poll(Duration.ofMillis(200)).forEach(record -> copies.add(record.value()));
            }
        }
        assertThat(copies).isEqualTo(numbers);
    }

    @Test
    void aWorkerSettlesEachJobOnce() throws Exception {
        ShareGroupSetup.startAtEarliest(MILLRACE.bootstrapServers(), "squarers");
        produce("jobs", "2", "two");
        assertThat(linesOf(java(QueueWorker.class, "jobs", "squarers"), 2))
                .containsExactly("jobs-0@0: 2 squared is 4", "jobs-0@1: two is not a number");

        produce("jobs", "3");
        assertThat(linesOf(java(QueueWorker.class, "jobs", "squarers"), 1)).containsExactly("jobs-0@2: 3 squared is 9");
    }

    private static void write(List<Integer> numbers) {
        try (var producer = Producer.builder(Serde.bytes(), Serde.integers())
                .bootstrapServers(MILLRACE.bootstrapServers())
                .build()) {
            numbers.forEach(number -> producer.send(ProducerRecord.of("source", number)));
        }
    }

    private List<String> produce(String... topicAndWords) throws Exception {
        Process producer = java(Produce.class, topicAndWords);
        List<String> lines = producer.inputReader(UTF_8).lines().toList();
        assertThat(producer.waitFor()).isZero();
        return lines;
    }

    private List<String> consume(int count) throws Exception {
        return linesOf(java(ConsumeInGroup.class, "words", "readers"), count);
    }

    /** Sends SIGTERM after this many lines, and returns all that were printed. */
    private static List<String> linesOf(Process consumer, int count) {
        BufferedReader output = consumer.inputReader(UTF_8);
        var lines = new ArrayList<>(output.lines().limit(count).toList());
        consumer.toHandle().destroy();
        output.lines().forEach(lines::add);
        return lines;
    }

    private Process java(Class<?> program, String... arguments) throws IOException {
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                program.getName(),
                MILLRACE.bootstrapServers()));
        command.addAll(List.of(arguments));
        Process process =
                new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
        started.add(process);
        return process;
    }
}
