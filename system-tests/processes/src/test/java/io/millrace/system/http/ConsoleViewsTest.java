package io.millrace.system.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.millrace.system.cluster.StockClients;
import io.millrace.testkit.TestCluster;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The JSON behind the console's pages, from a broker that leads none of the partitions. */
class ConsoleViewsTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(
            2,
            Map.of(
                    "transaction.state.log.num.partitions",
                    "1",
                    "offsets.topic.num.partitions",
                    "1",
                    "group.initial.rebalance.delay.ms",
                    "0"));

    private final NodeHttpClient pages = new NodeHttpClient(CLUSTER.address(1));

    @AutoClose
    final StockClients clients = new StockClients(CLUSTER.bootstrapServers());

    @Test
    void recordsComeInPagesByOffsetByTimeAndFromTheEnd() throws Exception {
        createTopic("paged", 1);
        long startMs = System.currentTimeMillis();
        try (var producer = producer(Map.of("compression.type", "zstd", "linger.ms", 100))) {
            for (int i = 0; i < 120; i++) {
                producer.send(new ProducerRecord<>("paged", 0, startMs + i, null, "v" + i));
            }
        }
        assertThat(offsets("topic=paged")).hasSize(50).startsWith(0L);
        assertThat(offsets("topic=paged&offset=117")).containsExactly(117L, 118L, 119L);
        assertThat(offsets("topic=paged&time=" + (startMs + 118))).containsExactly(118L, 119L);
        assertThat(offsets("topic=paged&tail")).hasSize(50).endsWith(119L);
        assertThat(offsets("topic=paged&offset=999")).isEmpty();
        assertThat(offsets("topic=paged&time=" + (startMs + 999))).isEmpty();

        clients.admin
                .deleteRecords(Map.of(new TopicPartition("paged", 0), RecordsToDelete.beforeOffset(119)))
                .all()
                .get();
        assertThat(offsets("topic=paged&offset=3")).containsExactly(119L);
        assertThat(pages.view("topic?topic=paged")
                        .getAsJsonObject("summary")
                        .get("offsets")
                        .getAsLong())
                .isEqualTo(1);
    }

    @Test
    void aLargeRecordIsCutShortInAListAndMarkersAreLeftOut() throws Exception {
        createTopic("large", 1);
        try (var producer = producer(Map.of("transactional.id", "t"))) {
            producer.initTransactions();
            for (int i = 0; i < 2; i++) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>("large", "x".repeat(100_000)));
                producer.commitTransaction();
            }
        }
        assertThat(offsets("topic=large")).containsExactly(0L, 2L);
        JsonObject listed = records("topic=large").get(0).getAsJsonObject();
        assertThat(listed.get("key").isJsonNull()).isTrue();
        assertThat(listed.getAsJsonObject("value").get("size").getAsInt()).isEqualTo(100_000);
        assertThat(valueOf(listed)).hasSize(4096);
        assertThat(valueOf(records("topic=large&single").get(0).getAsJsonObject()))
                .hasSize(100_000);
    }

    @Test
    void headersAreCutShortAndCounted() throws Exception {
        createTopic("headed", 1);
        try (var producer = producer(Map.of())) {
            var record = new ProducerRecord<>("headed", "k".repeat(5000), (String) null);
            record.headers().add("none", null);
            IntStream.range(0, 24).forEach(index -> record.headers().add("h" + index, new byte[300]));
            producer.send(record);
            producer.send(new ProducerRecord<>("headed", "next"));
        }
        JsonObject first = records("topic=headed").get(0).getAsJsonObject();
        assertThat(first.getAsJsonObject("key").get("size").getAsInt()).isEqualTo(5000);
        assertThat(first.get("value").isJsonNull()).isTrue();
        assertThat(first.get("headerCount").getAsInt()).isEqualTo(25);
        List<JsonElement> headers = first.getAsJsonArray("headers").asList();
        assertThat(headers).hasSize(20);
        assertThat(headers.get(0).getAsJsonObject().get("value").isJsonNull()).isTrue();
        assertThat(valueOf(headers.get(1).getAsJsonObject())).hasSize(256);
        assertThat(valueOf(records("topic=headed").get(1).getAsJsonObject()))
                .asString()
                .isEqualTo("next");
    }

    @Test
    void abortedAndUndecidedRecordsAreMarked() throws Exception {
        createTopic("decided", 1);
        try (var producer = producer(Map.of("transactional.id", "decider"))) {
            producer.initTransactions();
            for (Runnable end : List.<Runnable>of(producer::abortTransaction, producer::commitTransaction, () -> {})) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>("decided", "x")).get();
                end.run();
            }
            clients.write("decided", 0, List.of("plain"));

            assertThat(records("topic=decided"))
                    .map(record -> record.getAsJsonObject().get("transaction").getAsString())
                    .containsExactly("ABORTED", "COMMITTED", "UNDECIDED", "COMMITTED");
            assertThat(offsets("topic=decided&offset=5")).containsExactly(5L);
        }
    }

    @Test
    void aLagThatIsNotKnownIsNotZero() throws Exception {
        createTopic("unread", 3);
        clients.write("unread", 0, List.of("a", "b"));
        clients.write("unread", 1, List.of("c"));
        try (var consumer = new KafkaConsumer<>(
                clients.with(Map.of("group.id", "idle", "enable.auto.commit", false)),
                new StringDeserializer(),
                new StringDeserializer())) {
            consumer.subscribe(List.of("unread"));
            await().atMost(StockClients.TIMEOUT).pollInSameThread().until(() -> {
                consumer.poll(Duration.ofMillis(100));
                return !consumer.assignment().isEmpty();
            });
            awaitLag("idle", 0, true);

            consumer.commitSync(Map.of(new TopicPartition("unread", 0), new OffsetAndMetadata(1)));
            awaitLag("idle", 1, true);

            // The third partition is empty, so it needs no commit.
            consumer.commitSync(Map.of(new TopicPartition("unread", 1), new OffsetAndMetadata(0)));
            awaitLag("idle", 2, false);

            consumer.commitSync(Map.of(new TopicPartition("unread", 1), new OffsetAndMetadata(99)));
            awaitLag("idle", 1, true);
        }
    }

    @Test
    void theLatestRecordsAreReachedAcrossSegments() throws Exception {
        createTopic("segmented", 1);
        clients.setConfig(ConfigResource.Type.TOPIC, "segmented", "segment.bytes", "1048576")
                .get();
        clients.write("segmented", 0, Collections.nCopies(6, "x".repeat(600_000)));
        assertThat(offsets("topic=segmented&tail")).containsExactly(0L, 1L, 2L, 3L, 4L, 5L);
    }

    @Test
    void longListsComeInPages() throws Exception {
        createTopic("wide", 210);
        JsonObject first = pages.view("replicas?find=WIDE").getAsJsonObject("partitions");
        assertThat(first.get("total").getAsInt()).isEqualTo(210);
        assertThat(first.getAsJsonArray("rows")).hasSize(200);
        assertThat(pages.view("replicas?find=wide&skip=9999")
                        .getAsJsonObject("partitions")
                        .getAsJsonArray("rows"))
                .hasSize(10);
        assertThat(pages.view("topic?topic=wide").getAsJsonObject("partitions").getAsJsonArray("rows"))
                .hasSize(50);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /console/records                     | 400 | topic is missing
            /console/records?topic=t&partition=x | 400 | partition must be a whole number
            /console/topics?skip=-1              | 400 | skip must be a whole number
            /console/topic?topic=absent          | 404 | absent
            /console/group?group=absent          | 404 | group
            /console/tree?path=absent            | 404 | absent
            /console/files/absent.js             | 404 | No such file
            /console/files/../../logback.xml     | 404 | No such file
            """)
    void aBadQueryIsRefusedWithTheCause(String path, int status, String words) {
        HttpResponse<String> reply = pages.get(path);
        assertThat(reply.statusCode()).isEqualTo(status);
        assertThat(reply.body()).hasLineCount(1).contains(words);
        assertThat(reply.headers().firstValue("content-type").orElseThrow()).startsWith("text/plain");
    }

    /** Expects the lag in the list of groups, on the group's own page and in the metrics. */
    private void awaitLag(String group, long lag, boolean isPartial) {
        await().atMost(StockClients.TIMEOUT).untilAsserted(() -> {
            var views = new ArrayList<>(pages.view("groups?find=" + group)
                    .getAsJsonObject("groups")
                    .getAsJsonArray("rows")
                    .asList());
            views.add(pages.view("group?group=" + group));
            assertThat(views).hasSize(2).map(JsonElement::getAsJsonObject).allSatisfy(view -> {
                assertThat(view.get("lag").getAsLong()).isEqualTo(lag);
                assertThat(view.get("partial").getAsBoolean()).isEqualTo(isPartial);
            });
            int coordinator = views.get(0).getAsJsonObject().get("coordinator").getAsInt();
            Map<String, Double> metrics = new NodeHttpClient(CLUSTER.address(coordinator)).metrics();
            String labels = "{group=\"" + group + "\",topic=\"unread\"}";
            assertThat(metrics.get("consumer_lag_records" + labels)).isEqualTo(lag == 0 ? null : (Double) (double) lag);
            assertThat(metrics.containsKey("consumer_lag_partial" + labels)).isEqualTo(isPartial);
        });
    }

    private void createTopic(String name, int partitions) throws Exception {
        clients.createTopic(name, Map.of(), Collections.nCopies(partitions, List.of(2)));
        await().until(() -> CLUSTER.broker(1).metadata().image().topic(name) != null);
    }

    private KafkaProducer<String, String> producer(Map<String, ?> settings) {
        return new KafkaProducer<>(clients.with(settings), new StringSerializer(), new StringSerializer());
    }

    private List<JsonElement> records(String query) {
        return pages.view("records?" + query)
                .getAsJsonObject("page")
                .getAsJsonArray("records")
                .asList();
    }

    private List<Long> offsets(String query) {
        return records(query).stream()
                .map(record -> record.getAsJsonObject().get("offset").getAsLong())
                .toList();
    }

    private static byte[] valueOf(JsonObject record) {
        return Base64.getDecoder()
                .decode(record.getAsJsonObject("value").get("bytes").getAsString());
    }
}
