package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.link.RegistrationRejectedException;
import io.millrace.node.Node;
import io.millrace.node.startup.FormatRequest;
import io.millrace.node.storage.NodeStorage;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nodes that restart with lost or damaged data, or after the cluster has changed. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class RepairTest {
    private static final List<String> VALUES =
            IntStream.range(0, 3000).mapToObj(n -> n + ".".repeat(1000)).toList();
    /** Brokers 1 to 3 can all stop while node 4 keeps the quorum. */
    private static final List<String> ROLES = List.of("broker", "broker", "broker", "controller");

    private TestCluster cluster;
    private StockClients clients;

    @AfterEach
    void stop() {
        clients.close();
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"flipped bit", "short segment", "missing segment", "new disk"})
    void theLastLeaderIsRefilledInsteadOfTrusted(String damage) throws Exception {
        startWithRecords(Map.of());
        List.of(3, 2, 1).forEach(cluster::stop);
        List<Path> segments = segments(1);
        switch (damage) {
            case "flipped bit" ->
                edit(segments.get(segments.size() - 1), file -> {
                    file.seek(file.length() - 10);
                    file.write('/');
                });
            case "short segment" -> edit(segments.get(1), file -> file.setLength(file.length() / 2));
            case "missing segment" -> Files.delete(segments.get(0));
            default -> cluster.wipe(1);
        }

        cluster.launch(1).ready().join();
        assertThat(cluster.broker(1).metadata().image().topic("t").partition(0).hasLeader())
                .isFalse();
        cluster.start();
        clients.awaitFullIsr("t");
        cluster.stop(2);
        await().atMost(StockClients.TIMEOUT)
                .until(() -> cluster.broker(1)
                                .metadata()
                                .image()
                                .topic("t")
                                .partition(0)
                                .leader()
                        == 1);
        assertThat(clients.read("t", 0)).isEqualTo(VALUES);
    }

    @Test
    void aBitFlippedDeepInARunningLeadersLogIsNeverServed() throws Exception {
        startWithRecords(Map.of());
        Path directory = cluster.layout().logDirectory(1).resolve("t-0");
        flipMiddleOf(segments(1).get(1));

        assertThat(clients.read("t", 0)).isEqualTo(VALUES);

        await().atMost(StockClients.TIMEOUT).ignoreExceptions().untilAsserted(() -> {
            assertThat(LogFiles.filesEndingIn(".damaged", directory)).hasSize(1);
            assertThat(LogFiles.storedBytes(directory)
                            .equals(LogFiles.storedBytes(
                                    cluster.layout().logDirectory(2).resolve("t-0"))))
                    .isTrue();
        });
        clients.awaitFullIsr("t");
    }

    @Test
    void theScrubRepairsAFollowerThatNobodyReads() throws Exception {
        startWithRecords(Map.of("log.scrub.interval.ms", "200"));
        Path directory = cluster.layout().logDirectory(3).resolve("t-0");
        await().atMost(StockClients.TIMEOUT)
                .until(() -> segments(3).size() == segments(1).size());
        flipMiddleOf(segments(3).get(1));

        await().atMost(StockClients.TIMEOUT)
                .ignoreExceptions()
                .until(() -> cluster.broker(3).logDirUsage().integrity().damagedBatches() == 1
                        && LogFiles.storedBytes(directory)
                                .equals(LogFiles.storedBytes(
                                        cluster.layout().logDirectory(1).resolve("t-0"))));
        clients.awaitFullIsr("t");
    }

    @ParameterizedTest
    @ValueSource(strings = {"write", "mmap"})
    void aConsumerOfASoleReplicaMissesOnlyTheDamagedBatches(String appendMethod) throws Exception {
        cluster = TestCluster.withRoles(List.of("broker,controller"), Map.of("log.append.method", appendMethod))
                .start();
        clients = new StockClients(cluster.bootstrapServers());
        clients.createTopic("t", Map.of("segment.bytes", "1024"), List.of(List.of(1)));
        // Three batches fit a segment.
        List<String> values =
                IntStream.range(10, 22).mapToObj(n -> n + ".".repeat(250)).toList();
        for (String value : values) {
            clients.write("t", 0, List.of(value));
        }
        cluster.stop(1);
        List<Path> segments = segments(1);
        flipMiddleOf(segments.get(0));
        Files.delete(segments.get(1));
        edit(segments.get(3), file -> file.setLength(file.length() - 1));
        cluster.start();
        clients.write("t", 0, List.of("next"));

        try (var consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", cluster.bootstrapServers()),
                new StringDeserializer(),
                new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition("t", 0)));
            consumer.seekToBeginning(consumer.assignment());
            var offsets = new ArrayList<Long>();
            await().atMost(StockClients.TIMEOUT).pollInSameThread().until(() -> {
                consumer.poll(Duration.ofMillis(50)).forEach(record -> offsets.add(record.offset()));
                return offsets.contains(12L);
            });
            assertThat(offsets).containsExactly(0L, 2L, 6L, 7L, 8L, 9L, 10L, 12L);
        }
        assertThat(cluster.broker(1).logDirUsage().integrity().lostOffsets()).isEqualTo(5);
    }

    @Test
    void aFollowerCatchesUpOverSeveralShardsWithMappedAppendsAndFsyncs() throws Exception {
        startWithRecords(Map.of("log.append.method", "mmap", "log.flush.interval.messages", "1"));
        cluster.stop(2);
        clients.write("t", 0, VALUES);
        cluster.start();
        clients.awaitFullIsr("t");
        cluster.stop(1);

        assertThat(clients.read("t", 0))
                .isEqualTo(Stream.concat(VALUES.stream(), VALUES.stream()).toList());
    }

    @Test
    void aTopicRecreatedWhileABrokerWasAwayStartsEmptyThere() throws Exception {
        startWithRecords(Map.of());
        clients.createTopic("gone", Map.of(), List.of(List.of(2, 1)));
        clients.write("gone", 0, List.of("x"));
        cluster.stop(2);
        clients.admin.deleteTopics(List.of("t", "gone")).all().get();
        clients.createTopic("t", Map.of(), List.of(List.of(1, 2, 3)));
        clients.write("t", 0, List.of("new"));

        cluster.start();
        clients.awaitFullIsr("t");
        cluster.stop(1);
        assertThat(clients.read("t", 0)).containsExactly("new");
        await().atMost(StockClients.TIMEOUT)
                .until(() -> !Files.exists(cluster.layout().logDirectory(2).resolve("gone-0")));
    }

    @Test
    void aBrokerKeepsItsRecordsFromAControllerThatHasLostTheMetadata() throws Exception {
        startWithRecords(Map.of());
        List.of(1, 2, 3, 4).forEach(cluster::stop);
        List<Path> segments = segments(1);
        cluster.wipe(4);
        cluster.launch(4);

        assertThat(cluster.launch(1).failure().join())
                .isInstanceOf(RegistrationRejectedException.class)
                .hasMessageContaining("has never known broker 1");
        assertThatThrownBy(() -> cluster.stop(1)).hasMessageContaining("Node 1 failed");
        assertThat(segments(1)).isEqualTo(segments);
    }

    @Test
    void aSecondBrokerWithALiveOnesIdIsRejected(@TempDir Path directory) throws Exception {
        startWithRecords(Map.of());
        long epoch = cluster.broker(1).metadata().image().broker(1).epoch();
        var settings = new HashMap<>(cluster.layout().settings(1));
        settings.putAll(Map.of("log.dirs", directory.toString(), "listeners", "PLAINTEXT://127.0.0.1:0"));
        var config = NodeConfig.of(settings);
        NodeStorage.format(config, FormatRequest.of(cluster.layout().clusterId()));

        try (Node twin = Node.start(config)) {
            assertThat(twin.failure().join()).hasMessageContaining("node.id 1 belongs to a live broker");
        }
        assertThat(cluster.broker(2).metadata().image().broker(1).epoch()).isEqualTo(epoch);
    }

    private void startWithRecords(Map<String, String> settings) throws Exception {
        cluster = TestCluster.withRoles(ROLES, settings).start();
        clients = new StockClients(cluster.bootstrapServers());
        clients.createTopic("t", Map.of("segment.bytes", "1048576"), List.of(List.of(1, 2, 3)));
        clients.write("t", 0, VALUES);
    }

    private List<Path> segments(int nodeId) {
        return LogFiles.filesEndingIn(
                ".log", cluster.layout().logDirectory(nodeId).resolve("t-0"));
    }

    private static void flipMiddleOf(Path segment) throws IOException {
        edit(segment, file -> {
            file.seek(file.length() / 2);
            int old = file.read();
            file.seek(file.length() / 2);
            file.write(old ^ 1);
        });
    }

    private interface Edit {
        void apply(RandomAccessFile file) throws IOException;
    }

    private static void edit(Path path, Edit edit) throws IOException {
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            edit.apply(file);
        }
    }
}
