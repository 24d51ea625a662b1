package io.millrace.system.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.testkit.TestCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.DescribeClusterResult;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.QuorumInfo;
import org.apache.kafka.clients.admin.RaftVoterEndpoint;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kafka's own producer, consumer and admin client, with their defaults. */
@Timeout(60)
class StockClientTest {
    @RegisterExtension
    static final TestCluster CLUSTER =
            TestCluster.of(3, Map.of("num.partitions", "3", "default.replication.factor", "3"));

    private final String topic = TestTopic.absent().name();
    private final Admin admin = Admin.create(settings());

    @AfterEach
    void closeAdmin() {
        admin.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip", "snappy", "lz4", "zstd"})
    void everyRecordIsReadAtTheOffsetThatItWasGiven(String codec) throws Exception {
        var settings = settings();
        settings.put("compression.type", codec);
        var sent = new ArrayList<Future<RecordMetadata>>();
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (int i = 0; i < 3000; i++) {
                var record = new ProducerRecord<>(topic, "key-" + i, "value-" + i);
                record.headers().add("trace", ("trace-" + i).getBytes(UTF_8));
                sent.add(producer.send(record));
            }
        }
        var expected = new HashMap<String, String>();
        for (int i = 0; i < sent.size(); i++) {
            expected.put(
                    sent.get(i).get().partition() + "@" + sent.get(i).get().offset(),
                    "key-" + i + " value-" + i + " trace-" + i);
        }

        assertThat(consume(sent.size())).isEqualTo(expected);
    }

    @Test
    void aTopicIsCreatedGrownAndDeleted() throws Exception {
        var wanted =
                new NewTopic(topic, Map.of(0, List.of(2, 3), 1, List.of(3, 1))).configs(Map.of("retention.ms", "5"));
        admin.createTopics(List.of(wanted), new CreateTopicsOptions().validateOnly(true))
                .all()
                .get();
        CreateTopicsResult created = admin.createTopics(List.of(wanted));
        Config config = created.config(topic).get();
        assertThat(config.get("retention.ms").source()).isEqualTo(ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG);
        assertThat(config.get("min.insync.replicas").source()).isEqualTo(ConfigEntry.ConfigSource.STATIC_BROKER_CONFIG);
        assertThat(config.get("cleanup.policy").isDefault()).isTrue();

        admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(3, List.of(List.of(1, 2)))))
                .all()
                .get();
        assertThatThrownBy(() -> admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(2)))
                        .all()
                        .get())
                .hasCauseInstanceOf(InvalidPartitionsException.class);
        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(describe().partitions())
                        .extracting(partition ->
                                partition.replicas().stream().map(Node::id).toList())
                        .containsExactly(List.of(2, 3), List.of(3, 1), List.of(1, 2)));

        admin.deleteTopics(TopicCollection.ofTopicIds(
                        List.of(created.topicId(topic).get())))
                .all()
                .get();
        await().untilAsserted(() -> assertThat(admin.listTopics().names().get()).doesNotContain(topic));
    }

    @Test
    void theClusterAndItsQuorumAreDescribed() throws Exception {
        DescribeClusterResult cluster =
                admin.describeCluster(new DescribeClusterOptions().includeAuthorizedOperations(true));
        QuorumInfo quorum = admin.describeMetadataQuorum().quorumInfo().get();

        assertThat(cluster.clusterId().get()).isEqualTo(CLUSTER.layout().clusterId());
        assertThat(cluster.nodes().get()).extracting(Node::id).containsExactlyInAnyOrder(1, 2, 3);
        assertThat(cluster.nodes().get()).contains(cluster.controller().get());
        assertThat(cluster.authorizedOperations().get()).contains(AclOperation.CREATE, AclOperation.IDEMPOTENT_WRITE);
        assertThat(quorum.voters())
                .extracting(QuorumInfo.ReplicaState::replicaId)
                .containsExactlyInAnyOrder(1, 2, 3)
                .contains(quorum.leaderId());
        assertThat(quorum.highWatermark()).isPositive();
        assertThat(quorum.nodes().get(2).endpoints())
                .extracting(RaftVoterEndpoint::listener)
                .containsExactly("CONTROLLER");
    }

    private TopicDescription describe() throws Exception {
        return admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic);
    }

    private Map<String, String> consume(int count) {
        var settings = settings();
        settings.put("auto.offset.reset", "earliest");
        var found = new HashMap<String, String>();
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(IntStream.range(0, 3)
                    .mapToObj(index -> new TopicPartition(topic, index))
                    .toList());
            while (found.size() < count) {
                for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
                    String trace =
                            new String(record.headers().lastHeader("trace").value(), UTF_8);
                    found.put(
                            record.partition() + "@" + record.offset(),
                            record.key() + " " + record.value() + " " + trace);
                }
            }
        }
        return found;
    }

    private static Map<String, Object> settings() {
        return new HashMap<>(Map.of("bootstrap.servers", CLUSTER.bootstrapServers()));
    }
}
