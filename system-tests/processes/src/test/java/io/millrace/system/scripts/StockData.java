package io.millrace.system.scripts;

import static org.awaitility.Awaitility.await;

import io.millrace.testkit.TestCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Prepares data for a script, and checks what the script has done, with Kafka's own clients. */
final class StockData implements AutoCloseable {
    /** 2023-11-14T22:13:20Z. Each further record of a partition is a second later. */
    static final long FIRST_TIMESTAMP = 1_700_000_000_000L;

    final Admin admin;

    private final String servers;
    private final List<Runnable> closers = new ArrayList<>();

    StockData(TestCluster cluster) {
        servers = cluster.bootstrapServers();
        admin = Admin.create(Map.<String, Object>of("bootstrap.servers", servers));
    }

    /** Makes a topic with a partition for each count, and that many records in it. */
    void topic(String name, int... recordCounts) throws Exception {
        topic(new NewTopic(name, Optional.of(recordCounts.length), Optional.empty()), recordCounts);
    }

    void topic(NewTopic topic, int... recordCounts) throws Exception {
        var configs = new HashMap<>(Map.of("retention.ms", "-1"));
        configs.putAll(topic.configs() == null ? Map.of() : topic.configs());
        admin.createTopics(List.of(topic.configs(configs))).all().get();
        var sent = new ArrayList<Future<?>>();
        try (var producer = producer(Map.of("max.in.flight.requests.per.connection", 1))) {
            for (int partition = 0; partition < recordCounts.length; partition++) {
                for (int i = 0; i < recordCounts[partition]; i++) {
                    sent.add(producer.send(
                            new ProducerRecord<>(topic.name(), partition, FIRST_TIMESTAMP + 1000L * i, "k", "v")));
                }
            }
        }
        for (Future<?> each : sent) {
            each.get();
        }
    }

    /** Commits an offset for each partition from 0. */
    void commit(String group, String topic, long... offsets) throws Exception {
        var commits = new HashMap<TopicPartition, OffsetAndMetadata>();
        for (int partition = 0; partition < offsets.length; partition++) {
            commits.put(new TopicPartition(topic, partition), new OffsetAndMetadata(offsets[partition]));
        }
        admin.alterConsumerGroupOffsets(group, commits).all().get();
    }

    /** By names such as {@code t-0}. */
    Map<String, Long> committed(String group) throws Exception {
        var offsets = new TreeMap<String, Long>();
        admin.listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get()
                .forEach((partition, next) -> offsets.put(partition.toString(), next.offset()));
        return offsets;
    }

    long logStart(String topic, int partition) throws Exception {
        var name = new TopicPartition(topic, partition);
        return admin.listOffsets(Map.of(name, OffsetSpec.earliest()))
                .partitionResult(name)
                .get()
                .offset();
    }

    long lastStableOffset(String topic, int partition) throws Exception {
        var name = new TopicPartition(topic, partition);
        return admin.listOffsets(
                        Map.of(name, OffsetSpec.latest()), new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                .partitionResult(name)
                .get()
                .offset();
    }

    /**
     * Adds a member to the group, and returns once it has partitions. It commits nothing, and stays until this fixture
     * is closed.
     */
    void join(String group, String topic, Map<String, Object> extraSettings) {
        var settings = new HashMap<>(extraSettings);
        settings.putAll(Map.of("bootstrap.servers", servers, "group.id", group, "enable.auto.commit", false));
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        closers.add(consumer::close);
        consumer.subscribe(List.of(topic));
        await().atMost(Scripts.TIMEOUT).pollInSameThread().until(() -> {
            consumer.poll(Duration.ofMillis(50));
            return !consumer.assignment().isEmpty();
        });
    }

    /** Leaves a transaction open, with a record in partition 0. */
    KafkaProducer<String, String> beginTransaction(String id, String topic) throws Exception {
        var producer = producer(Map.of("transactional.id", id, "transaction.timeout.ms", 600_000));
        closers.add(() -> producer.close(Duration.ZERO));
        producer.initTransactions();
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(topic, 0, "k", id)).get();
        return producer;
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
        admin.close();
    }

    private KafkaProducer<String, String> producer(Map<String, Object> extraSettings) {
        var settings = new HashMap<>(extraSettings);
        settings.put("bootstrap.servers", servers);
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }
}
