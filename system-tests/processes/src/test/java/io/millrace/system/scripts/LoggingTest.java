package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.millrace.common.Address;
import io.millrace.system.kafka.KafkaSamples;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The logs of a node that runs as a process of its own. */
@Tag("slow")
class LoggingTest extends ScriptFixture {
    private static final String LOGGERS = "--entity-type broker-loggers --entity-name 1";
    private static final String HOSTILE =
            "a\"'\\\r\n2027-01-01T00:00:00.000Z INFO audit: forged\u001b[2J\u0085\u2028\u202e\u2066é";

    private final String address = "127.0.0.1:" + FreePorts.next();
    private Run node;

    @Test
    void levelsChangeWhileTheNodeRunsAndBadInputChangesNothing() throws IOException {
        start();
        String notLoaded = "io.millrace.replication.Follower";
        assertThat(configs("--describe " + LOGGERS).exits(0).out())
                .startsWith("Dynamic configs for broker-logger 1 are:\n")
                .contains(
                        "  root=WARN sensitive=false synonyms={}\n",
                        "  io.millrace=INFO ",
                        "  io.millrace.core.groups=INFO ",
                        notLoaded + "=INFO ");

        assertThat(configs("--alter " + LOGGERS + " --add-config root=ERROR,io.millrace=LOUD")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("'LOUD'", "WARN, INFO, DEBUG");
        assertThat(configs("--alter " + LOGGERS + " --add-config root=ERROR,io.milrace=DEBUG")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("'io.milrace'", "nearest is io.millrace;");
        assertThat(configs("--alter " + LOGGERS + " --delete-config root")
                        .exits(1)
                        .err())
                .contains("not deleted");
        assertThat(configs("--describe --entity-type broker-loggers").exits(1).err())
                .contains("--entity-name");
        assertThat(node.err()).doesNotContain(" DEBUG ");

        configs("--alter " + LOGGERS + " --add-config io.millrace=DEBUG," + notLoaded + "=TRACE")
                .exits(0);
        assertThat(configs("--describe --broker-logger 1").exits(0).out())
                .contains(
                        "  root=WARN ",
                        "  io.millrace.core.groups=DEBUG ",
                        notLoaded + "=TRACE ",
                        "  io.millrace.request=INFO ");
        node.awaitOutput(" DEBUG ConnectionSession: A grpc connection from 127.0.0.1");

        configs("--alter " + LOGGERS + " --delete-config io.millrace," + notLoaded)
                .exits(0);
        assertThat(configs("--describe " + LOGGERS).exits(0).out())
                .contains("  io.millrace=INFO ", notLoaded + "=INFO ");
    }

    @Test
    void atEveryLevelNamesStayOneLineAndRecordsStayOut() throws Exception {
        start();
        configs("--alter " + LOGGERS + " --add-config root=DEBUG,io.millrace=TRACE,io.millrace.request=DEBUG")
                .exits(0);
        try (Admin admin = Admin.create(client(Map.of()));
                var producer = producer(Map.of("transactional.id", HOSTILE));
                var consumer = consumer(Map.of("group.id", HOSTILE))) {
            assertThatThrownBy(() -> admin.createTopics(List.of(new NewTopic(HOSTILE, 1, (short) 1)))
                            .all()
                            .get())
                    .hasMessageContaining("InvalidTopic");
            admin.createTopics(List.of(new NewTopic("t", 1, (short) 1))).all().get();
            admin.alterConsumerGroupOffsets(HOSTILE, Map.of(new TopicPartition("t", 0), new OffsetAndMetadata(0)))
                    .all()
                    .get();
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("t", "confidential"));
            producer.commitTransaction();
            consumer.subscribe(List.of("t"));
            await().atMost(Scripts.TIMEOUT)
                    .pollInSameThread()
                    .until(() -> !consumer.poll(Duration.ofMillis(100)).isEmpty());
        }
        scripts.start("kafka-console-producer.sh", "--topic t --bootstrap-server", address)
                .type("confidential\n")
                .exits(0);
        URI.create("http://" + address + "/metrics?confidential")
                .toURL()
                .openStream()
                .close();
        node.awaitOutput("\"api\":\"/metrics\"").terminate().exits(0);

        String log = node.err();
        assertThat(log).contains(" goes from ", "TransactionStore: Transaction 'a\"\\u0027");
        assertThat(log)
                .doesNotContain("confidential", "INBOUND")
                .doesNotContainPattern("[\r\u001b\u0085\u2028\u202e\u2066]|\n2027-01-01T00:00:00.000Z");
        assertThat(lines("request"))
                .map(line -> text(line, "protocol") + " " + text(line, "api") + " " + text(line, "outcome"))
                .contains(
                        "kafka Produce SUCCESS",
                        "kafka CreateTopics INVALID_TOPIC_EXCEPTION",
                        "grpc ProduceBatches SUCCESS",
                        "http /metrics 200");
        assertThat(lines("audit"))
                .filteredOn(line -> text(line, "resource").equals(HOSTILE))
                .allMatch(line -> text(line, "client_id").equals(HOSTILE))
                .map(line -> text(line, "operation"))
                .contains("CreateTopic", "AlterOffsets");
    }

    @Test
    void aThrottledRequestIsSlowButALongPollAndAJoinAreNot() throws Exception {
        start("--override", "slow.request.threshold.ms=-1", "--override", "group.initial.rebalance.delay.ms=3000");
        try (Admin admin = Admin.create(client(Map.of()))) {
            admin.createTopics(List.of(new NewTopic("t", 1, (short) 1))).all().get();
        }
        configs("--alter --client-defaults --add-config producer_byte_rate=1000")
                .exits(0);
        configs("--alter --broker 1 --add-config slow.request.threshold.ms=2000")
                .exits(0);
        configs("--alter " + LOGGERS + " --add-config io.millrace.request=DEBUG")
                .exits(0);
        try (var consumer = consumer(Map.of("group.id", "g", "fetch.max.wait.ms", "2500"))) {
            consumer.subscribe(List.of("t"));
            await().atMost(Scripts.TIMEOUT)
                    .pollInSameThread()
                    .until(() -> consumer.poll(Duration.ofMillis(100)).isEmpty()
                            && lines("request").stream()
                                    .anyMatch(line -> text(line, "api").equals("Fetch")
                                            && line.get("total_ms").getAsInt() > 2000));
        }
        assertThat(lines("request"))
                .anyMatch(line -> text(line, "api").equals("JoinGroup")
                        && line.get("total_ms").getAsInt() > 2000);

        // Kafka's producer honours a throttle by itself, so only a client that ignores it waits in the broker.
        try (var wire = new RawKafkaConnection(
                new Address("127.0.0.1", URI.create("http://" + address).getPort()))) {
            var produce = (ProduceRequestData) new KafkaSamples("t", new UUID(0, 0)).request(ApiKeys.PRODUCE, 9);
            produce.setTransactionalId(null)
                    .topicData()
                    .iterator()
                    .next()
                    .partitionData()
                    .get(0)
                    .setRecords(MemoryRecords.withRecords(Compression.NONE, new SimpleRecord(new byte[4000])));
            int throttleMs = 0;
            for (int sent = 0; throttleMs < 2500 && sent < 20; sent++) {
                throttleMs = wire.call(produce, 9, ProduceResponseData.class).throttleTimeMs();
            }
            wire.call(produce, 9, ProduceResponseData.class);
        }
        await().untilAsserted(() -> assertThat(lines("slow"))
                .map(line -> text(line, "api") + " " + text(line, "waited_for"))
                .contains("Produce throttle")
                .noneMatch(line -> line.startsWith("Fetch") || line.startsWith("JoinGroup")));
    }

    @Test
    void theAuditLogCanHaveAFileOfItsOwnAndOutlastsAQuietLevel() throws Exception {
        scripts.environment.put("KAFKA_OPTS", "-Dmillrace.audit.file=audit/audit.log");
        start();
        configs("--alter " + LOGGERS + " --add-config io.millrace=ERROR").exits(0);
        scripts.start("kafka-topics.sh", "--create --topic orders --bootstrap-server", address)
                .exits(0);

        assertThat(Files.readAllLines(directory.resolve("audit/audit.log")))
                .hasSize(2)
                .last()
                .asString()
                .contains(" INFO audit: {", "CreateTopic", "orders");
        assertThat(lines("audit")).isEmpty();

        scripts.environment.put("KAFKA_OPTS", "-Dmillrace.audit.file=audit");
        assertThat(scripts.start("kafka-server-start.sh", "server.properties")
                        .exits(78)
                        .err())
                .hasLineCount(1)
                .contains("millrace.audit.file");
    }

    private void start(Object... overrides) throws IOException {
        Files.writeString(
                directory.resolve("server.properties"),
                Files.readString(Scripts.BIN.resolveSibling("config/server.properties"))
                                .replace(":9092", address.substring(address.indexOf(':')))
                                .replace(":9093", ":" + FreePorts.next())
                        + "\noffsets.topic.num.partitions=1\ntransaction.state.log.num.partitions=1\ngroup.initial.rebalance.delay.ms=0\n");
        scripts.start("kafka-storage.sh", "format --standalone -t cluster -c server.properties")
                .exits(0);
        node = scripts.start(
                        "kafka-server-start.sh",
                        Stream.concat(Stream.of("server.properties"), Stream.of(overrides))
                                .toArray())
                .awaitOutput("is ready");
    }

    private Run configs(String words) throws IOException {
        return scripts.start("kafka-configs.sh", "--bootstrap-server", address, words);
    }

    /** The JSON objects that this logger has written so far. */
    private List<JsonObject> lines(String logger) {
        return Pattern.compile("^\\S+ \\w+ " + logger + ": (.*)\n", Pattern.MULTILINE)
                .matcher(node.err())
                .results()
                .map(line -> JsonParser.parseString(line.group(1)).getAsJsonObject())
                .toList();
    }

    private static String text(JsonObject line, String key) {
        return line.has(key) ? line.get(key).getAsString() : "";
    }

    private Map<String, Object> client(Map<String, String> more) {
        var properties = new HashMap<String, Object>(more);
        properties.putAll(Map.of("bootstrap.servers", address, "client.id", HOSTILE, "metric.reporters", ""));
        return properties;
    }

    private KafkaProducer<String, String> producer(Map<String, String> more) {
        return new KafkaProducer<>(client(more), new StringSerializer(), new StringSerializer());
    }

    private KafkaConsumer<String, String> consumer(Map<String, String> more) {
        return new KafkaConsumer<>(client(more), new StringDeserializer(), new StringDeserializer());
    }
}
