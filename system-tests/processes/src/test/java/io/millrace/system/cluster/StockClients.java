package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Kafka's own Java clients, for one cluster. */
public final class StockClients implements AutoCloseable {
    public static final Duration TIMEOUT = Duration.ofSeconds(90);

    public final Admin admin;
    private final Map<String, Object> settings;

    public StockClients(String bootstrapServers) {
        this(bootstrapServers, Map.of());
    }

    public StockClients(String bootstrapServers, Map<String, String> security) {
        settings = new HashMap<>(security);
        settings.putAll(Map.of("bootstrap.servers", bootstrapServers, "reconnect.backoff.max.ms", 200));
        admin = Admin.create(settings);
    }

    public KafkaProducer<String, String> producer() {
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }

    /** The settings that connect to the cluster, with {@code more} added. */
    public Map<String, Object> with(Map<String, ?> more) {
        var all = new HashMap<>(settings);
        all.putAll(more);
        return all;
    }

    /** One partition for each list of replicas. */
    public void createTopic(String topic, Map<String, String> configs, List<List<Integer>> layout) throws Exception {
        var assignments = new HashMap<Integer, List<Integer>>();
        layout.forEach(replicas -> assignments.put(assignments.size(), replicas));
        admin.createTopics(List.of(new NewTopic(topic, assignments).configs(configs)))
                .all()
                .get();
    }

    public Future<Void> setConfig(ConfigResource.Type type, String owner, String name, String value) {
        var edit = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
        return admin.incrementalAlterConfigs(Map.of(new ConfigResource(type, owner), List.of(edit)))
                .all();
    }

    public void awaitBrokers(int count) {
        await().atMost(TIMEOUT)
                .ignoreExceptions()
                .until(() -> admin.describeCluster().nodes().get().size() == count);
    }

    public List<TopicPartitionInfo> partitions(String topic) throws Exception {
        return admin.describeTopics(List.of(topic))
                .allTopicNames()
                .get()
                .get(topic)
                .partitions();
    }

    public long offset(TopicPartition partition, OffsetSpec spec) throws Exception {
        return admin.listOffsets(Map.of(partition, spec))
                .partitionResult(partition)
                .get()
                .offset();
    }

    public void awaitFullIsr(String topic) {
        await().atMost(TIMEOUT)
                .ignoreExceptions()
                .until(() -> partitions(topic).stream()
                        .allMatch(each -> each.isr().size() == each.replicas().size()));
    }

    int controller() throws Exception {
        return admin.describeMetadataQuorum().quorumInfo().get().leaderId();
    }

    public void write(String topic, int partition, List<String> values) throws Exception {
        try (var producer = producer()) {
            for (var sent : values.stream()
                    .map(value -> producer.send(new ProducerRecord<>(topic, partition, null, value)))
                    .toList()) {
                sent.get();
            }
        }
    }

    /** The whole partition; a value's index is its offset. */
    public List<String> read(String topic, int partition) {
        var where = List.of(new TopicPartition(topic, partition));
        var values = new ArrayList<String>();
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(where);
            consumer.seek(where.get(0), 0);
            long end = consumer.endOffsets(where).get(where.get(0));
            await().atMost(TIMEOUT)
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> {
                        consumer.poll(Duration.ofMillis(100)).forEach(record -> {
                            assertThat(record.offset()).isEqualTo(values.size());
                            values.add(record.value());
                        });
                        return values.size() >= end;
                    });
        }
        return values;
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
