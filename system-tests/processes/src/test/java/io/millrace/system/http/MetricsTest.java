package io.millrace.system.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.common.Address;
import io.millrace.common.Release;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class MetricsTest {
    @RegisterExtension
    static final TestCluster CLUSTER =
            TestCluster.of(3, Map.of("offsets.topic.num.partitions", "1", "transaction.state.log.num.partitions", "1"));

    @AutoClose
    final StockClients clients = new StockClients(CLUSTER.bootstrapServers());

    @Test
    void requestsAndBytesAreCountedOnBothProtocols() throws Exception {
        clients.createTopic("counted", Map.of(), List.of(List.of(1)));
        Map<String, Double> before = pages(1).metrics();
        clients.write("counted", 0, List.of("x".repeat(1000)));
        try (var admin = Admin.builder()
                .properties(Map.of("bootstrap.servers", CLUSTER.address(1).toString()))
                .build()) {
            admin.topics().create(NewTopic.named("over-grpc")).join();
        }

        String produce = "{api=\"Produce\",protocol=\"kafka\"}";
        Map<String, Double> after = pages(1).metrics();
        ToDoubleFunction<String> growth = name -> after.get(name) - before.getOrDefault(name, 0.0);
        assertThat(growth.applyAsDouble("requests_total" + produce)).isPositive();
        assertThat(growth.applyAsDouble("request_duration_seconds_sum" + produce))
                .isPositive();
        assertThat(growth.applyAsDouble("produced_records_total")).isEqualTo(1);
        assertThat(growth.applyAsDouble("produced_bytes_total")).isBetween(1000.0, 1100.0);
        assertThat(sum("request_duration_seconds_count{api=\"CreateTopic\",protocol=\"grpc\"}", 1, 2, 3))
                .isPositive();
    }

    @Test
    void lagIsInRecordsAndSecondsUnderAnEscapedName() throws Exception {
        clients.createTopic("lagging", Map.of(), List.of(List.of(1), List.of(2), List.of(3)));
        long nowMs = System.currentTimeMillis();
        try (var producer = clients.producer()) {
            for (int partition = 0; partition < 3; partition++) {
                for (long ageHours : List.of(9L, 1L + partition, 0L)) {
                    producer.send(new ProducerRecord<>("lagging", partition, nowMs - ageHours * 3_600_000, "k", "v"))
                            .get();
                }
            }
        }
        String group = "a\"} 1\nmillrace_forged{x=\"\\";
        String labels = "{group=\"a\\\"} 1\\nmillrace_forged{x=\\\"\\\\\",topic=\"lagging\"}";

        commit(group, "lagging", 1, 1, 1);
        await().until(() -> sum("consumer_lag_records" + labels, 1, 2, 3) == 6);
        assertThat(sum("consumer_lag_seconds" + labels, 1, 2, 3)).isBetween(3 * 3600.0, 4 * 3600.0);

        commit(group, "lagging", 3, 1, 3);
        await().until(() -> sum("consumer_lag_records" + labels, 1, 2, 3) == 2);
        assertThat(sum("consumer_lag_seconds" + labels, 1, 2, 3)).isBetween(2 * 3600.0, 3 * 3600.0);

        commit(group, "lagging", 3, 3, 3);
        await().until(() -> sum("consumer_lag_records" + labels, 1, 2, 3) == 0);
        assertThat(sum("consumer_lag_seconds" + labels, 1, 2, 3)).isZero();
    }

    @Test
    void aMarkerAtTheEndHasNoAge() throws Exception {
        clients.createTopic("marked", Map.of(), List.of(List.of(2)));
        try (var producer = new KafkaProducer<>(
                clients.with(Map.of("transactional.id", "t")), new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("marked", "x"));
            producer.commitTransaction();
        }
        commit("up-to-date", "marked", 1);
        String labels = "{group=\"up-to-date\",topic=\"marked\"}";
        await().until(() -> sum("consumer_lag_records" + labels, 1, 2, 3) == 1);
        assertThat(sum("consumer_lag_seconds" + labels, 1, 2, 3)).isZero();
    }

    @Test
    void theManualListsEveryMetric() throws IOException {
        List<String> names = pages(1).get("/metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith("# TYPE "))
                .map(line -> line.replaceFirst("# TYPE millrace_(\\w+).*", "`$1`"))
                .toList();
        assertThat(Path.of("../../docs/monitoring.md")).content().contains(names);
    }

    @Test
    void aStoppedBrokerShowsInElectionsIsrChangesAndTheQuorum() throws Exception {
        clients.createTopic("replicated", Map.of(), List.of(List.of(3, 1, 2), List.of(1, 2, 3)));
        clients.createTopic("lonely", Map.of(), List.of(List.of(3)));
        clients.write("replicated", 1, List.of("x"));
        Map<String, Double> before = pages(1).metrics();
        CLUSTER.stop(3);
        try {
            clients.write("replicated", 1, List.of("missed", "too"));
            await().atMost(StockClients.TIMEOUT).untilAsserted(() -> {
                Map<String, Double> now = pages(1).metrics();
                assertThat(now).containsEntry("active_brokers", 2.0).containsEntry("fenced_brokers", 1.0);
                for (String name : List.of(
                        "leader_elections_total",
                        "isr_shrinks_total",
                        "offline_partitions",
                        "under_replicated_partitions")) {
                    assertThat(now.get(name)).as(name).isGreaterThan(before.get(name));
                }
                assertThat(now.get("quorum_silence_seconds{voter=\"3\"}")).isGreaterThan(1);
                assertThat(now.get("quorum_lag_entries{voter=\"1\"}")).isZero();
                assertThat(now)
                        .containsEntry("replication_lag_records{follower=\"3\"}", 2.0)
                        .containsEntry("replication_lag_records{follower=\"2\"}", 0.0)
                        .containsEntry("replication_lag_seconds{follower=\"2\"}", 0.0);
                assertThat(now.get("replication_lag_seconds{follower=\"3\"}")).isPositive();
            });
        } finally {
            CLUSTER.start();
        }
        await().atMost(StockClients.TIMEOUT).until(() -> sum("under_replicated_partitions", 1, 2, 3) == 0);
        assertThat(pages(1).metrics().get("isr_expansions_total")).isGreaterThan(before.get("isr_expansions_total"));
        await().until(() -> pages(1).sumOf("replication_lag_") == 0);
    }

    @Test
    void aNodeThatIsOnlyAControllerServesTheListenerThatItNames(@TempDir Path directory) throws Exception {
        var http = new Address("127.0.0.1", FreePorts.next());
        Path config = Files.writeString(
                directory.resolve("controller.properties"),
                Files.readString(Scripts.BIN.resolveSibling("config/controller.properties"))
                        .replace(":9093", ":" + FreePorts.next())
                        .replace("localhost:9094", http.toString()));
        try (var scripts = new Scripts(directory)) {
            scripts.start("kafka-storage.sh", "format --standalone -t cluster -c", config)
                    .exits(0);
            Scripts.Run node = scripts.start("kafka-server-start.sh", config).awaitOutput("is ready");
            var pages = new NodeHttpClient(http);
            assertThat(pages.get("/health/ready").statusCode()).isEqualTo(200);
            await().untilAsserted(() -> assertThat(pages.metrics())
                    .containsEntry("quorum_available", 1.0)
                    .containsEntry("quorum_lag_entries{voter=\"1\"}", 0.0)
                    .containsKeys("jvm_heap_used_bytes", "build_info{version=\"" + Release.version() + "\"}")
                    .anySatisfy((name, value) -> assertThat(name).startsWith("disk_usable_bytes"))
                    .doesNotContainKey("leader_partitions"));
            assertThat(pages.get("/").body()).contains("Try /health/live");
            scripts.start("kafka-server-stop.sh").exits(0);
            node.exits(0);
        }
    }

    private void commit(String group, String topic, long... offsets) throws Exception {
        var byPartition = new HashMap<TopicPartition, OffsetAndMetadata>();
        for (long offset : offsets) {
            byPartition.put(new TopicPartition(topic, byPartition.size()), new OffsetAndMetadata(offset));
        }
        clients.admin.alterConsumerGroupOffsets(group, byPartition).all().get();
    }

    private static double sum(String name, int... nodeIds) {
        return IntStream.of(nodeIds)
                .mapToDouble(id -> pages(id).metrics().getOrDefault(name, 0.0))
                .sum();
    }

    private static NodeHttpClient pages(int nodeId) {
        return new NodeHttpClient(CLUSTER.address(nodeId));
    }
}
