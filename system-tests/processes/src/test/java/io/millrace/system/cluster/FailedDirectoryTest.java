package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.node.Node;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One node with two log directories, each with one partition of the topic. The first also holds the metadata. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class FailedDirectoryTest {
    private Path first;
    private Path second;
    private Path away;
    private TestCluster cluster;
    private StockClients clients;
    private int lost;

    @BeforeEach
    void start(@TempDir Path directory) throws Exception {
        first = directory.resolve("first");
        second = directory.resolve("second");
        away = directory.resolve("away");
        cluster = TestCluster.of(
                        1,
                        Map.of(
                                "log.dirs",
                                first + "," + second,
                                "replica.high.watermark.checkpoint.interval.ms",
                                "100"))
                .start();
        clients = new StockClients(cluster.bootstrapServers());
        clients.createTopic("t", Map.of(), List.of(List.of(1), List.of(1)));
        clients.write("t", 0, List.of("a"));
        clients.write("t", 1, List.of("a"));
        lost = Files.exists(second.resolve("t-0")) ? 0 : 1;
    }

    @AfterEach
    void stop() {
        clients.close();
        cluster.close();
    }

    @Test
    void otherPartitionsKeepWorkingAndThoseOfTheFailedDirectoryReturnWithIt() throws Exception {
        failSecond();
        clients.write("t", 1 - lost, List.of("b"));
        clients.createTopic("new", Map.of(), List.of(List.of(1), List.of(1)));
        clients.write("new", 1, List.of("c"));
        var described = clients.admin
                .describeLogDirs(List.of(1))
                .allDescriptions()
                .get()
                .get(1);
        assertThat(described.get(first.toString()).error()).isNull();
        assertThat(described.get(second.toString()).error()).isInstanceOf(KafkaStorageException.class);

        cluster.stop(1);
        cluster.start();
        assertThat(clients.read("t", 1 - lost)).containsExactly("a", "b");
        assertThat(hasLeader(lost)).isFalse();
        assertThat(first.resolve("t-" + lost)).doesNotExist();

        mendSecond();
        assertThat(clients.read("t", lost)).containsExactly("a");
        assertThat(clients.read("new", 1)).containsExactly("c");
    }

    @Test
    void aTopicRecreatedMeanwhileReplacesTheOldLogOfThatName() throws Exception {
        failSecond();
        clients.admin.deleteTopics(List.of("t")).all().get();
        clients.createTopic("t", Map.of(), List.of(List.of(1), List.of(1)));
        clients.write("t", lost, List.of("new"));

        mendSecond();

        assertThat(clients.read("t", lost)).containsExactly("new");
        assertThat(LogFiles.filesEndingIn(".stray", second)).hasSize(1);
    }

    @Test
    void losingTheMetadatasDirectoryStopsTheNode() throws Exception {
        cluster.stop(1);
        Node node = cluster.launch(1);
        node.ready().join();

        Files.move(first, away);

        assertThat(node.failure().join()).hasMessageContaining(first.toString());
        assertThatThrownBy(() -> cluster.stop(1)).hasMessageContaining("Node 1 failed");
    }

    private void failSecond() throws IOException {
        Files.move(second, away);
        Files.createFile(second);
        await().atMost(StockClients.TIMEOUT).until(() -> !hasLeader(lost));
    }

    private void mendSecond() throws IOException {
        cluster.stop(1);
        Files.delete(second);
        Files.move(away, second);
        cluster.start();
    }

    private boolean hasLeader(int partition) {
        return cluster.broker(1)
                .metadata()
                .image()
                .topic("t")
                .partition(partition)
                .hasLeader();
    }
}
