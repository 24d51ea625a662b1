package io.millrace.system.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.metadata.features.FeatureLevel;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.features.KafkaFeature;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.FeatureUpdate;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.UpdateFeaturesOptions;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** One of everything that a node stores, written and checked through Kafka's clients. */
final class SampleData implements AutoCloseable {
    /** Nothing expires, however old the data is when it is read. */
    static final Map<String, String> SETTINGS = Map.of(
            "log.retention.ms", "-1",
            "offsets.retention.minutes", "2000000000",
            "producer.id.expiration.ms", "9000000000000",
            "offsets.topic.num.partitions", "1",
            "transaction.state.log.num.partitions", "1",
            "group.initial.rebalance.delay.ms", "0",
            "log.cleaner.backoff.ms", "10",
            "metadata.log.max.entries.between.snapshots", "8",
            "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users", "User:ANONYMOUS");

    static final FinalizedFeatures FEATURES =
            new FinalizedFeatures(FeatureLevel.V2, Map.of(KafkaFeature.TRANSACTION_VERSION, 1));

    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final long START_MS = 1_700_000_000_000L;
    private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");
    private static final List<String> PROTOCOLS = List.of("classic", "consumer");
    private static final TopicPartition EVENTS = new TopicPartition("events", 0);
    private static final TopicPartition TABLE = new TopicPartition("table", 0);
    private static final TopicPartition LEDGER = new TopicPartition("ledger", 0);
    private static final ConfigResource CLUSTER = new ConfigResource(ConfigResource.Type.BROKER, "");

    private final String servers;
    final Admin admin;

    SampleData(String servers) {
        this.servers = servers;
        this.admin = Admin.create(Map.of("bootstrap.servers", servers));
    }

    void write() throws Exception {
        admin.createTopics(List.of(
                        topic("events", Map.of("segment.ms", "1500")),
                        topic(
                                "table",
                                Map.of(
                                        "cleanup.policy",
                                        "compact",
                                        "segment.ms",
                                        "1",
                                        "delete.retention.ms",
                                        "9000000000000",
                                        "min.cleanable.dirty.ratio",
                                        "0")),
                        topic("ledger", Map.of()),
                        topic("deleted", Map.of())))
                .all()
                .get();
        admin.deleteTopics(List.of("deleted")).all().get();
        var setting = new AlterConfigOp(new ConfigEntry("message.max.bytes", "2000000"), AlterConfigOp.OpType.SET);
        admin.incrementalAlterConfigs(Map.of(CLUSTER, List.of(setting))).all().get();
        SampleAccess.write(admin);
        writeEvents();
        writeTable();
        writeLedger();
        for (String protocol : PROTOCOLS) {
            try (var consumer = consumer(Map.of("group.id", protocol, "group.protocol", protocol))) {
                consumer.subscribe(List.of(EVENTS.topic()));
                await().atMost(TIMEOUT)
                        .pollInSameThread()
                        .until(() -> !consumer.poll(Duration.ofMillis(100)).isEmpty());
                consumer.commitSync(Map.of(EVENTS, new OffsetAndMetadata(4, "by " + protocol)));
            }
        }
        var lower = new FeatureUpdate((short) 1, FeatureUpdate.UpgradeType.SAFE_DOWNGRADE);
        admin.updateFeatures(Map.of("transaction.version", lower), new UpdateFeaturesOptions())
                .all()
                .get();
    }

    void check() throws Exception {
        assertThat(admin.listTopics().names().get()).containsExactlyInAnyOrder("events", "table", "ledger");
        var table = new ConfigResource(ConfigResource.Type.TOPIC, TABLE.topic());
        var configs = admin.describeConfigs(List.of(CLUSTER, table)).all().get();
        assertThat(configs.get(CLUSTER).get("message.max.bytes").value()).isEqualTo("2000000");
        assertThat(configs.get(table).get("cleanup.policy").value()).isEqualTo("compact");

        assertThat(read(EVENTS)).containsExactly("1 null=gzip", "2 null=snappy", "3 null=lz4", "4 null=zstd");
        assertThat(read(TABLE)).containsExactly("2 a=new", "3 b=null", "4 c=last");
        assertThat(read(LEDGER)).containsExactly("0 null=first", "4 null=third");
        try (var consumer = consumer(Map.of())) {
            assertThat(consumer.offsetsForTimes(Map.of(EVENTS, START_MS + 2500))
                            .get(EVENTS)
                            .offset())
                    .isEqualTo(3);
        }
        for (String protocol : PROTOCOLS) {
            assertThat(committed(protocol).offset()).isEqualTo(4);
            assertThat(committed(protocol).metadata()).isEqualTo("by " + protocol);
        }
        assertThat(committed("in-transaction").offset()).isEqualTo(2);
    }

    /** Writes one more transaction, under the id that was used before. */
    void writeAgain() throws Exception {
        try (var producer = producer(Map.of("transactional.id", "writer"))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(LEDGER.topic(), "fourth"));
            producer.commitTransaction();
        }
        await().atMost(TIMEOUT).untilAsserted(() -> assertThat(read(LEDGER)).endsWith("4 null=third", "6 null=fourth"));
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }

    private void writeEvents() throws Exception {
        for (String codec : CODECS) {
            try (var producer = producer(Map.of("compression.type", codec))) {
                producer.send(new ProducerRecord<>(
                                EVENTS.topic(), 0, START_MS + 1000L * CODECS.indexOf(codec), null, codec))
                        .get();
            }
        }
        admin.deleteRecords(Map.of(EVENTS, RecordsToDelete.beforeOffset(1)))
                .all()
                .get();
    }

    private void writeTable() throws Exception {
        List<String> keys = List.of("a", "b", "a", "b", "c");
        List<String> values = Arrays.asList("old", "old", "new", null, "last");
        try (var producer = producer(Map.of())) {
            for (int i = 0; i < keys.size(); i++) {
                producer.send(new ProducerRecord<>(TABLE.topic(), 0, START_MS + 1000L * i, keys.get(i), values.get(i)))
                        .get();
            }
        }
        await().atMost(TIMEOUT).until(() -> read(TABLE).size() == 3);
    }

    @SuppressWarnings("removal") // The only way to commit for a group without joining it.
    private void writeLedger() throws Exception {
        try (var producer = producer(Map.of("transactional.id", "writer"))) {
            producer.initTransactions();
            for (String value : List.of("first", "aborted", "third")) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>(LEDGER.topic(), value)).get();
                producer.sendOffsetsToTransaction(
                        Map.of(EVENTS, new OffsetAndMetadata(2)), new ConsumerGroupMetadata("in-transaction"));
                if (value.equals("aborted")) {
                    producer.abortTransaction();
                } else {
                    producer.commitTransaction();
                }
            }
        }
    }

    private OffsetAndMetadata committed(String group) throws Exception {
        return admin.listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get()
                .get(EVENTS);
    }

    private List<String> read(TopicPartition partition) {
        var records = new ArrayList<String>();
        try (var consumer = consumer(Map.of("isolation.level", "read_committed", "fetch.max.wait.ms", 10))) {
            consumer.assign(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            await().atMost(TIMEOUT).pollInSameThread().until(() -> {
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> records.add(record.offset() + " " + record.key() + "=" + record.value()));
                return consumer.position(partition) >= end;
            });
        }
        return records;
    }

    private static NewTopic topic(String name, Map<String, String> configs) {
        return new NewTopic(name, 1, (short) 1).configs(configs);
    }

    private KafkaProducer<String, String> producer(Map<String, Object> own) {
        var settings = new HashMap<>(own);
        settings.put("bootstrap.servers", servers);
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }

    private KafkaConsumer<String, String> consumer(Map<String, Object> own) {
        var settings = new HashMap<>(own);
        settings.putAll(
                Map.of("bootstrap.servers", servers, "auto.offset.reset", "earliest", "enable.auto.commit", false));
        return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }
}
