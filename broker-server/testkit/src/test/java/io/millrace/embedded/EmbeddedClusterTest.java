package io.millrace.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.millrace.testkit.FreePorts;
import java.io.File;
import java.lang.reflect.Executable;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(180)
class EmbeddedClusterTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    @Tag("slow")
    void aDataDirectoryOutlivesItsCluster(int nodes) throws Exception {
        var builder = EmbeddedCluster.builder().nodes(nodes).dataDir(directory.resolve("new"));
        try (var first = builder.start()) {
            write(first, "kept");
            assertThatIllegalStateException().isThrownBy(builder::start).withMessageContaining("in use");
        }
        try (var second = builder.start()) {
            assertThat(read(second, 1)).containsExactly("kept");
        }
        assertThatIllegalStateException()
                .isThrownBy(builder.nodes(2)::start)
                .withMessageContaining("holds a cluster of " + nodes);
    }

    @Test
    @Tag("slow")
    void nodesStopAndComeBackInAnyOrder() throws Exception {
        try (var cluster = EmbeddedCluster.start(3)) {
            write(cluster, "before");
            cluster.stopNode(1);
            write(cluster, "without 1");
            cluster.nodeIds().forEach(cluster::stopNode);
            cluster.nodeIds().forEach(cluster::startNode);
            cluster.restartNode(2);
            write(cluster, "after");

            assertThat(read(cluster, 3)).containsExactly("before", "without 1", "after");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> cluster.stopNode(0))
                    .withMessageContaining("[1, 2, 3]");
        }
    }

    @Test
    void aStartThatFailsNamesTheCauseAndHoldsNothing() throws Exception {
        int port = FreePorts.next();
        var builder = EmbeddedCluster.builder().port(port).dataDir(directory);
        try (var taken = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            assertThatIllegalStateException()
                    .isThrownBy(builder::start)
                    .withMessageContaining(String.valueOf(taken.getLocalPort()));
        }
        assertThatIllegalArgumentException()
                .isThrownBy(builder.setting("num.partitions", "many")::start)
                .withMessageContaining("num.partitions");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.setting("log.dirs", "/"))
                .withMessageContaining("dataDir");

        try (var cluster = builder.setting("num.partitions", 4).start();
                var producer = producer(cluster)) {
            assertThat(cluster.bootstrapServers()).isEqualTo("127.0.0.1:" + port);
            assertThat(producer.partitionsFor("t")).hasSize(4);
        }
    }

    @Test
    @Tag("slow")
    void aPlainProgramNeedsNoFlagsOrJUnitAndIsLeftWithNoThreadsOrDirectories() throws Exception {
        Path temporary = Files.createDirectory(directory.resolve("tmp"));
        Path output = directory.resolve("output");
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.contains("junit"))
                .collect(Collectors.joining(File.pathSeparator));
        Process program = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Djava.io.tmpdir=" + temporary,
                        "-cp",
                        classPath,
                        PlainProgram.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            boolean hasEnded = program.waitFor(90, TimeUnit.SECONDS);
            assertThat(Files.readString(output)).contains("No SLF4J providers", "Threads left: []");
            assertThat(hasEnded).isTrue();
            assertThat(program.exitValue()).isZero();
            assertThat(temporary).isEmptyDirectory();
        } finally {
            program.destroyForcibly();
        }
    }

    @Test
    void noInternalTypeShows() {
        assertThat(Stream.of(EmbeddedCluster.class, EmbeddedCluster.Builder.class, MillraceExtension.class)
                        .flatMap(type -> Stream.concat(Stream.of(type.getMethods()), Stream.of(type.getConstructors())))
                        .map(Executable::toGenericString))
                .noneMatch(signature -> signature.matches(".*io\\.millrace\\.(?!embedded).*"));
    }

    private static KafkaProducer<String, String> producer(EmbeddedCluster cluster) {
        return new KafkaProducer<>(settings(cluster), new StringSerializer(), new StringSerializer());
    }

    private static void write(EmbeddedCluster cluster, String value) throws Exception {
        try (var producer = producer(cluster)) {
            producer.send(new ProducerRecord<>("t", value)).get();
        }
    }

    private static List<String> read(EmbeddedCluster cluster, int count) {
        try (var consumer =
                new KafkaConsumer<>(settings(cluster), new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition("t", 0)));
            consumer.seekToBeginning(List.of());
            var values = new ArrayList<String>();
            while (values.size() < count) {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
            }
            return values;
        }
    }

    private static Map<String, Object> settings(EmbeddedCluster cluster) {
        return Map.of("bootstrap.servers", cluster.bootstrapServers());
    }
}
