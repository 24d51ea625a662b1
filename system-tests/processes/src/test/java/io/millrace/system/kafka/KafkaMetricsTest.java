package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class KafkaMetricsTest {
    private static final int PRODUCE_VERSION = 9;
    private static final int FETCH_VERSION = 12;

    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1);

    @AutoClose
    final StockClients clients = new StockClients(CLUSTER.bootstrapServers());

    private final NodeHttpClient node = new NodeHttpClient(CLUSTER.address(1));

    @Test
    void trafficCountsByTopicAndClientUntilTheTopicIsDeleted() throws Exception {
        TestTopic topic = create("counted");
        int bytes = batch("a", "b", "c").sizeInBytes();
        try (var wire = new RawKafkaConnection(CLUSTER.address(1))) {
            wire.setClientId("a\"} 1\nmillrace_forged");
            produce(wire, KafkaRequests.produceRequest(topic, 0, batch("a", "b", "c")));
            produce(wire, KafkaRequests.produceRequest(topic, 9, batch("refused")));
            for (int i = 0; i < 2; i++) {
                wire.call(
                        KafkaRequests.fetchRequest(topic, KafkaRequests.position(0, 0)),
                        FETCH_VERSION,
                        FetchResponseData.class);
            }
        }

        String client = "{client_id=\"a\\\"} 1\\\\u000amillrace_forged\",principal=\"User:ANONYMOUS\"}";
        Map<String, Double> metrics = node.metrics();
        Map.of("produced_records", 3, "produced_bytes", bytes, "fetched_records", 6, "fetched_bytes", 2 * bytes)
                .forEach((name, count) -> assertThat(metrics)
                        .containsEntry("topic_" + name + "_total{topic=\"counted\"}", (double) count)
                        .containsEntry("client_" + name + "_total" + client, (double) count));

        clients.admin.deleteTopics(List.of("counted")).all().get();
        assertThat(node.get("/metrics").body()).doesNotContain("topic=\"counted\"");
        create("counted");
        clients.write("counted", 0, List.of("new"));
        assertThat(node.sumOf("topic_produced_records_total{topic=\"counted\"}"))
                .isEqualTo(1);
    }

    @Test
    void inventedClientIdsAreBoundedAndStillAddUp() throws Exception {
        try (var cluster = TestCluster.of(1).start();
                var own = new StockClients(cluster.bootstrapServers());
                var wire = new RawKafkaConnection(cluster.address(1))) {
            own.createTopic("t", Map.of(), List.of(List.of(1)));
            for (int i = 0; i < 700; i++) {
                wire.setClientId("invented-" + i);
                produce(wire, KafkaRequests.produceRequest(byName("t"), 0, batch("x")));
            }

            var pages = new NodeHttpClient(cluster.address(1));
            assertThat(pages.sumOf("client_produced_records_total")).isEqualTo(700);
            assertThat(pages.metrics().keySet())
                    .filteredOn(name -> name.startsWith("client_produced_records_total"))
                    .hasSizeBetween(501, 502);
        }
    }

    @Test
    void eachPartitionsErrorCountsEvenIfNoResponseIsSent() throws Exception {
        TestTopic topic = create("refusing");
        try (var wire = new RawKafkaConnection(CLUSTER.address(1))) {
            wire.call(
                    KafkaRequests.fetchRequest(topic, KafkaRequests.position(0, 5), KafkaRequests.position(1, 5)),
                    FETCH_VERSION,
                    FetchResponseData.class);
            ProduceRequestData tooLarge = KafkaRequests.produceRequest(topic, 0, batch("x".repeat(2_000_000)));
            produce(wire, tooLarge);
            wire.send(wire.frame(tooLarge.setAcks((short) 0), PRODUCE_VERSION));
            assertThat(wire.isHungUp()).isTrue();
        }

        assertThat(node.metrics())
                .containsEntry(
                        "request_errors_total{api=\"Fetch\",error=\"OFFSET_OUT_OF_RANGE\",protocol=\"kafka\"}", 2.0)
                .containsEntry(
                        "request_errors_total{api=\"Produce\",error=\"MESSAGE_TOO_LARGE\",protocol=\"kafka\"}", 2.0);
    }

    @Test
    void connectionsCountUntilTheyClose() throws Exception {
        try (var cluster = TestCluster.of(1).start()) {
            var pages = new NodeHttpClient(cluster.address(1));
            String labels = "{listener=\"PLAINTEXT\",protocol=\"kafka\"}";
            try (var wire = new RawKafkaConnection(cluster.address(1))) {
                produce(wire, KafkaRequests.produceRequest(byName("absent"), 0, batch("x")));
                assertThat(pages.metrics()).containsEntry("connections" + labels, 1.0);
            }

            await().untilAsserted(() -> assertThat(pages.metrics())
                    .containsEntry("connections" + labels, 0.0)
                    .containsEntry("connections_opened_total" + labels, 1.0));
        }
    }

    @Test
    void writesShowInTheShardsAndInFsyncs() throws Exception {
        clients.createTopic("flushed", Map.of("flush.messages", "1"), List.of(List.of(1)));
        clients.write("flushed", 0, List.of("first"));
        double fsyncs = node.sumOf("fsync_duration_seconds_count");
        double busySeconds = node.sumOf("shard_busy_seconds_total");
        double handOffs = node.sumOf("shard_handoffs_total");

        clients.write("flushed", 0, List.of("second"));

        assertThat(node.sumOf("fsync_duration_seconds_count")).isGreaterThan(fsyncs);
        assertThat(node.sumOf("shard_busy_seconds_total")).isGreaterThan(busySeconds);
        assertThat(node.sumOf("shard_handoffs_total")).isGreaterThan(handOffs);
        assertThat(node.metrics())
                .containsKeys("shard_lock_waits_total{shard=\"0\"}", "shard_lock_wait_seconds_total{shard=\"3\"}");
        assertThat(node.metrics()).containsKeys("shard_queued_tasks{shard=\"0\"}", "shard_queued_tasks{shard=\"3\"}");
    }

    private TestTopic create(String name) throws Exception {
        clients.createTopic(name, Map.of(), List.of(List.of(1), List.of(1)));
        return byName(name);
    }

    private static TestTopic byName(String name) {
        return new TestTopic(name, Uuid.ZERO_UUID);
    }

    private static void produce(RawKafkaConnection wire, ProduceRequestData request) throws IOException {
        wire.call(request, PRODUCE_VERSION, ProduceResponseData.class);
    }
}
