package io.millrace.system.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.system.RootCommand;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node with its metadata and its logs on a real file system of 48 MiB. Run by {@code -Pmounts}, as root or with sudo. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class FullDiskOnMounts {
    private static final String VALUE = "x".repeat(100_000);

    private Path directory;
    private Path disk;
    private ProcessCluster cluster;
    private StockClients clients;

    @BeforeEach
    void mount(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path temporary) throws Exception {
        directory = temporary;
        disk = Files.createDirectory(directory.resolve("data-1"));
        asRoot("mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", disk.toString());
    }

    @AfterEach
    void unmount() throws Exception {
        clients.close();
        cluster.close();
        asRoot("umount", disk.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"write", "mmap"})
    void recordsFillItAndDeletingATopicFreesIt(String appendMethod) throws Exception {
        start(appendMethod);
        int acknowledged = writeUntilRefused("bulk");

        cluster.kill(1);
        cluster.start();
        assertThat(clients.read("bulk", 0).size()).isEqualTo(acknowledged);
        clients.admin.deleteTopics(List.of("bulk")).all().get();

        expectWritesAgain();
    }

    @Test
    void somethingElseFillsItToTheLastByte() throws Exception {
        start("write");
        clients.write("bulk", 0, Collections.nCopies(100, VALUE));
        Path reserve = disk.resolve("__cluster_metadata/reserve");
        await().until(() -> Files.exists(reserve));
        assertThat(cluster.stop(1)).isZero();
        Path filler = disk.resolve("filler");
        assertThatThrownBy(() -> Files.write(filler, new byte[48 << 20])).hasMessageContaining("No space left");

        for (int run = 0; run < 3; run++) {
            cluster.start();
            assertThat(clients.read("kept", 0)).containsExactly("before");
            assertThat(writeUntilRefused("bulk")).isZero();
            cluster.kill(1);
        }
        cluster.start();
        clients.admin.deleteTopics(List.of("bulk")).all().get();

        expectWritesAgain();
        await().until(() -> Files.exists(reserve));
    }

    private void start(String appendMethod) throws Exception {
        cluster = new ProcessCluster(directory, 1, Map.of("log.append.method", appendMethod));
        cluster.start();
        clients = new StockClients(cluster.layout.bootstrapServers());
        clients.createTopic("bulk", Map.of("segment.bytes", "4000000"), List.of(List.of(1)));
        clients.createTopic("kept", Map.of(), List.of(List.of(1)));
        clients.write("kept", 0, List.of("before"));
    }

    private int writeUntilRefused(String topic) throws InterruptedException {
        var settings = clients.with(Map.of("retries", 0, "enable.idempotence", false));
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (int count = 0; count < 1000; count++) {
                try {
                    producer.send(new ProducerRecord<>(topic, VALUE)).get();
                } catch (ExecutionException refusal) {
                    assertThat(refusal).hasCauseInstanceOf(KafkaStorageException.class);
                    return count;
                }
            }
        }
        throw new AssertionError("The disk has taken more than fits");
    }

    private void expectWritesAgain() throws Exception {
        clients.write("kept", 0, List.of("after"));
        assertThat(clients.read("kept", 0)).containsExactly("before", "after");
        assertThat(cluster.crashed()).isEmpty();
    }

    private static void asRoot(String... words) throws Exception {
        Process process = RootCommand.command(words).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
