package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Kafka Streams counts words exactly once, while the processes under it are killed. A failed run keeps their logs. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
@Tag("slow")
class StreamsTest {
    private static final List<String> WORDS = List.of("wheel", "race", "weir", "sluice", "stone");
    private static final List<List<Integer>> LAYOUT = List.of(List.of(1, 2, 3), List.of(2, 3, 1), List.of(3, 1, 2));
    private static final Map<String, String> BROKER_SETTINGS = Map.of(
            "offsets.topic.num.partitions", "3",
            "transaction.state.log.num.partitions", "3",
            "group.initial.rebalance.delay.ms", "0");

    private final Map<String, Long> written = new HashMap<>();
    private final Map<String, Long> counted = new HashMap<>();

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path directory;

    private KafkaProducer<String, String> producer;
    private KafkaConsumer<String, Long> consumer;

    @Test
    void countsStayExactWhileBrokersAreKilled() throws Exception {
        try (var cluster = new ProcessCluster(directory, BROKER_SETTINGS);
                var clients = new StockClients(cluster.layout.bootstrapServers())) {
            cluster.start();
            clients.awaitBrokers(3);
            clients.createTopic("words", Map.of(), LAYOUT);
            clients.createTopic("counts", Map.of(), LAYOUT);
            connect(clients);

            try (var application = start(clients, "first")) {
                keepCounting();
                for (String coordinated : List.of("__transaction_state", "__consumer_offsets")) {
                    cluster.kill(clients.partitions(coordinated).get(0).leader().id());
                    keepCounting();
                    cluster.start();
                    clients.awaitFullIsr(coordinated);
                }
                keepCounting();
                cluster.layout.nodeIds().forEach(cluster::kill);
                cluster.start();
                keepCounting();
                assertThat(application.state().isRunningOrRebalancing()).isTrue();
            }
            // This instance has no local state, and restores it from the changelog.
            try (var application = start(clients, "second")) {
                keepCounting();
                producer.flush();
                pollUntil(() -> counted.equals(written));
                assertThat(application.state().isRunningOrRebalancing()).isTrue();
            }
        }
    }

    @AfterEach
    void disconnect() {
        producer.close(Duration.ZERO);
        consumer.close();
    }

    private void connect(StockClients clients) {
        producer = clients.producer();
        consumer = new KafkaConsumer<>(
                clients.with(Map.of("isolation.level", "read_committed", "auto.offset.reset", "earliest")),
                new StringDeserializer(),
                new LongDeserializer());
        consumer.assign(IntStream.range(0, LAYOUT.size())
                .mapToObj(partition -> new TopicPartition("counts", partition))
                .toList());
    }

    private KafkaStreams start(StockClients clients, String stateDirectory) {
        var builder = new StreamsBuilder();
        builder.<String, String>stream("words")
                .groupBy((key, word) -> word)
                .count(Materialized.as(Stores.inMemoryKeyValueStore("counts")))
                .toStream()
                .to("counts");
        var settings = new Properties();
        settings.putAll(clients.with(Map.of(
                "application.id",
                "counter",
                "processing.guarantee",
                "exactly_once_v2",
                "replication.factor",
                3,
                "statestore.cache.max.bytes",
                0,
                "session.timeout.ms",
                6000,
                "heartbeat.interval.ms",
                500,
                "state.dir",
                directory.resolve(stateDirectory).toString(),
                "default.key.serde",
                Serdes.StringSerde.class,
                "default.value.serde",
                Serdes.StringSerde.class)));
        var application = new KafkaStreams(builder.build(), settings);
        application.start();
        return application;
    }

    /** Writes words until some of these have been counted, so that transactions are under way when it returns. */
    private void keepCounting() {
        long goal = total(written) + 100;
        pollUntil(() -> {
            for (String word : WORDS) {
                producer.send(new ProducerRecord<>("words", UUID.randomUUID().toString(), word));
                written.merge(word, 1L, Long::sum);
            }
            return total(counted) >= goal;
        });
    }

    /** With no cache, every count is written, so each must be one more than the last. */
    private void pollUntil(BooleanSupplier condition) {
        await().atMost(StockClients.TIMEOUT)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .until(() -> {
                    consumer.poll(Duration.ofMillis(10))
                            .forEach(record -> assertThat(record.value())
                                    .as("the count of %s", record.key())
                                    .isEqualTo(counted.merge(record.key(), 1L, Long::sum)));
                    return condition.getAsBoolean();
                });
    }

    private static long total(Map<String, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }
}
