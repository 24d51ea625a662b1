package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.testkit.TestCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Retention, compaction and DeleteRecords under Kafka's own clients, with replicas that come and go. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class CleanupTest {
    /** Each test's partition is on brokers 1 and 2, and both may stop while node 3 keeps the quorum. */
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.withRoles(
            List.of("broker", "broker", "broker,controller"),
            Map.of(
                    "log.retention.check.interval.ms",
                    "50",
                    "log.cleaner.backoff.ms",
                    "20",
                    "min.insync.replicas",
                    "1"));

    private static final Map<String, String> EAGER_COMPACTION =
            Map.of("cleanup.policy", "compact", "max.compaction.lag.ms", "1", "delete.retention.ms", "0");

    private StockClients clients;
    private KafkaProducer<String, String> producer;
    private TopicPartition partition;

    @BeforeEach
    void connect() {
        CLUSTER.start();
        clients = new StockClients(CLUSTER.bootstrapServers());
        producer = clients.producer();
        partition = new TopicPartition("t-" + UUID.randomUUID(), 0);
    }

    @AfterEach
    void disconnect() {
        producer.close(Duration.ZERO);
        clients.close();
    }

    @Test
    void anAbsentReplicaHoldsNoTombstoneBackAndBringsNothingBack() throws Exception {
        createTopic(EAGER_COMPACTION);
        send("gone", "1");
        try (var aborter = new KafkaProducer<>(
                Map.of("bootstrap.servers", CLUSTER.bootstrapServers(), "transactional.id", partition.topic()),
                new StringSerializer(),
                new StringSerializer())) {
            aborter.initTransactions();
            aborter.beginTransaction();
            aborter.send(new ProducerRecord<>(partition.topic(), "aborted", "1"))
                    .get();
            CLUSTER.stop(2);
            aborter.abortTransaction();
            // So that the abort is not the producer's last marker, which would stay in any case.
            aborter.beginTransaction();
            aborter.send(new ProducerRecord<>(partition.topic(), "kept", "1")).get();
            aborter.commitTransaction();
        }
        send("gone", null);
        // These passes drop the tombstone and the marker.
        for (String value : List.of("2", "3", "4")) {
            send("kept", value);
            patiently().until(this::read, List.of("kept=" + value)::equals);
        }

        bringBackAndPromote2();

        patiently().until(this::read, List.of("kept=4")::equals);
    }

    @Test
    void aFollowerThatRetentionHasOutrunStartsOverAndKnowsTheProducers() throws Exception {
        createTopic(Map.of("retention.ms", "200"));
        send("a", "1");
        CLUSTER.stop(2);
        send("a", "2");
        send("a", "3");
        patiently().until(() -> earliest() == 3);

        bringBackAndPromote2();

        assertThat(earliest()).isEqualTo(3);
        assertThat(clients.admin
                        .describeProducers(List.of(partition))
                        .partitionResult(partition)
                        .get()
                        .activeProducers())
                .extracting(ProducerState::lastSequence)
                .containsExactly(2);
        assertThat(send("a", "4")).isEqualTo(3);
    }

    @Test
    void deletedRecordsStayDeletedAfterAFailover() throws Exception {
        createTopic(Map.of());
        clients.write(partition.topic(), 0, List.of("0", "1", "2", "3"));

        assertThat(deleteBefore(3)).isEqualTo(3);
        CLUSTER.stop(1);

        assertThat(read()).containsExactly("null=3");
        assertThat(deleteBefore(1)).isEqualTo(3);
        assertThatThrownBy(() -> deleteBefore(5)).hasCauseInstanceOf(OffsetOutOfRangeException.class);
        assertThat(deleteBefore(-1)).as("with a replica down").isEqualTo(4);
    }

    @Test
    void aNewPolicyTakesEffectOnAnIdlePartition() throws Exception {
        createTopic(Map.of("cleanup.policy", "compact"));
        send("a", "1");
        send("a", "2");
        assertThatThrownBy(() -> deleteBefore(1)).hasCauseInstanceOf(PolicyViolationException.class);

        alter("max.compaction.lag.ms", "1");
        patiently().until(this::read, List.of("a=2")::equals);

        alter("retention.ms", "1");
        alter("cleanup.policy", "compact,delete");
        patiently().until(() -> earliest() == 2);
    }

    private void createTopic(Map<String, String> configs) throws Exception {
        clients.awaitBrokers(3);
        clients.createTopic(partition.topic(), configs, List.of(List.of(1, 2)));
    }

    private void bringBackAndPromote2() {
        CLUSTER.start();
        clients.awaitFullIsr(partition.topic());
        CLUSTER.stop(1);
    }

    private long send(String key, String value) throws Exception {
        return producer.send(new ProducerRecord<>(partition.topic(), key, value))
                .get()
                .offset();
    }

    private long earliest() throws Exception {
        return clients.admin
                .listOffsets(Map.of(partition, OffsetSpec.earliest()))
                .partitionResult(partition)
                .get()
                .offset();
    }

    private long deleteBefore(long offset) throws Exception {
        return clients.admin
                .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset)))
                .lowWatermarks()
                .get(partition)
                .get()
                .lowWatermark();
    }

    private void alter(String name, String value) throws Exception {
        clients.setConfig(ConfigResource.Type.TOPIC, partition.topic(), name, value)
                .get();
    }

    /** All that is committed, as key=value, one batch to a fetch. */
    private List<String> read() {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                CLUSTER.bootstrapServers(),
                "isolation.level",
                "read_committed",
                "max.partition.fetch.bytes",
                1,
                "fetch.max.wait.ms",
                10);
        var pairs = new ArrayList<String>();
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(partition));
            consumer.seekToBeginning(List.of(partition));
            long end = consumer.endOffsets(List.of(partition)).get(partition);
            patiently().until(() -> {
                consumer.poll(Duration.ofMillis(20)).forEach(record -> pairs.add(record.key() + "=" + record.value()));
                return consumer.position(partition) >= end;
            });
        }
        return pairs;
    }

    private static ConditionFactory patiently() {
        return await().atMost(StockClients.TIMEOUT).pollInSameThread().pollInterval(Duration.ofMillis(10));
    }
}
