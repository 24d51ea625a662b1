package io.millrace.system.cluster;

import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.APPEND;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.DELETE;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.SET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.millrace.testkit.TestCluster;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigsOptions;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSynonym;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigType;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.admin.ListConfigResourcesOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Settings, through Kafka's own Admin client. */
@Tag("slow")
class ConfigsTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(
            3,
            Map.of(
                    "log.retention.hours",
                    "168",
                    "log.retention.check.interval.ms",
                    "100",
                    "metadata.log.max.entries.between.snapshots",
                    "10"));

    private static final ConfigResource ALL_BROKERS = new ConfigResource(ConfigResource.Type.BROKER, "");
    private static final ConfigResource BROKER = new ConfigResource(ConfigResource.Type.BROKER, "1");

    private final StockClients clients = new StockClients(CLUSTER.bootstrapServers());
    private final ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, "t-" + UUID.randomUUID());

    @BeforeEach
    void createTopic() throws Exception {
        clients.createTopic(topic.name(), Map.of(), List.of(List.of(1, 2, 3)));
        awaitEverywhere();
    }

    @AfterEach
    void close() {
        clients.close();
    }

    @Test
    void defaultsAreDescribedUnderKafkasNames() throws Exception {
        ConfigEntry policy = describe(topic).get("cleanup.policy");
        assertThat(policy)
                .extracting(ConfigEntry::value, ConfigEntry::type, ConfigEntry::isDefault, ConfigEntry::isReadOnly)
                .containsExactly("delete", ConfigType.LIST, true, false);
        assertThat(policy.documentation()).contains("compact");
        assertThat(describe(topic).get("retention.ms").isDefault()).isTrue();

        assertThat(describe(BROKER).entries())
                .extracting(ConfigEntry::name, ConfigEntry::value, ConfigEntry::source, ConfigEntry::isReadOnly)
                .contains(
                        tuple("num.partitions", "1", ConfigSource.DEFAULT_CONFIG, true),
                        tuple("broker.id", "1", ConfigSource.STATIC_BROKER_CONFIG, true),
                        tuple("log.retention.hours", "168", ConfigSource.STATIC_BROKER_CONFIG, true),
                        tuple("log.retention.ms", null, ConfigSource.DEFAULT_CONFIG, false),
                        tuple("log.cleaner.threads", "1", ConfigSource.DEFAULT_CONFIG, false));
    }

    @Test
    void theLimitWithTheHighestPrecedenceAppliesWithoutARestart() throws Exception {
        alter(ALL_BROKERS, op(SET, "message.max.bytes", "1000"));
        assertTooLarge(2000);
        assertThat(clients.admin
                        .createTopics(List.of(new NewTopic("later", 1, (short) 1)))
                        .config("later")
                        .get()
                        .get("max.message.bytes")
                        .source())
                .isEqualTo(ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG);

        alter(BROKER, op(SET, "message.max.bytes", "3000"));
        write(2000);

        alter(topic, op(SET, "max.message.bytes", "1500"));
        assertTooLarge(2000);
        assertThat(describe(topic).get("max.message.bytes").synonyms())
                .extracting(ConfigSynonym::value, ConfigSynonym::source)
                .startsWith(tuple("1500", ConfigSource.DYNAMIC_TOPIC_CONFIG))
                .endsWith(
                        tuple("1000", ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG),
                        tuple("1048588", ConfigSource.DEFAULT_CONFIG));
        assertThat(describe(ALL_BROKERS).entries())
                .extracting(ConfigEntry::name)
                .containsExactly("message.max.bytes");

        alter(topic, op(DELETE, "max.message.bytes", null));
        alter(BROKER, op(DELETE, "message.max.bytes", null));
        alter(ALL_BROKERS, op(DELETE, "message.max.bytes", null));
        write(5000);
    }

    @Test
    void aNewDefaultForRetentionReachesLogsThatAreOpen() throws Exception {
        clients.createTopic("kept", Map.of("retention.ms", "-1"), List.of(List.of(1, 2, 3)));
        clients.write("kept", 0, List.of("old"));
        write(10);

        alter(ALL_BROKERS, op(SET, "log.retention.ms", "1"));
        var earliest = Map.of(new TopicPartition(topic.name(), 0), OffsetSpec.earliest());
        await().atMost(StockClients.TIMEOUT)
                .until(() -> clients.admin.listOffsets(earliest).all().get().values().stream()
                        .allMatch(found -> found.offset() == 1));
        alter(ALL_BROKERS, op(DELETE, "log.retention.ms", null));

        assertThat(clients.read("kept", 0)).containsExactly("old");
    }

    @Test
    void aRefusedOrValidateOnlyChangeAltersNothingAndSparesOtherResources() throws Exception {
        var missing = new ConfigResource(ConfigResource.Type.TOPIC, "missing");
        var logger = new ConfigResource(ConfigResource.Type.BROKER_LOGGER, "1");
        var group = new ConfigResource(ConfigResource.Type.GROUP, "g");
        var results = clients.admin
                .incrementalAlterConfigs(Map.of(
                        topic, List.of(op(SET, "retention.ms", "5"), op(SET, "cleanup.policy", "shred")),
                        missing, List.of(op(SET, "retention.ms", "5")),
                        BROKER, List.of(op(SET, "log.dirs", "/x")),
                        logger, List.of(op(SET, "root", "LOUD")),
                        group, List.of(op(SET, "consumer.session.timeout.ms", "50000"))))
                .values();
        clients.admin
                .incrementalAlterConfigs(
                        Map.of(topic, List.of(op(SET, "retention.ms", "6"))),
                        new AlterConfigsOptions().validateOnly(true))
                .all()
                .get();

        assertThatThrownBy(results.get(topic)::get).hasCauseInstanceOf(InvalidConfigurationException.class);
        assertThatThrownBy(results.get(missing)::get).hasCauseInstanceOf(UnknownTopicOrPartitionException.class);
        assertThatThrownBy(results.get(BROKER)::get).hasCauseInstanceOf(InvalidRequestException.class);
        assertThatThrownBy(results.get(logger)::get).hasCauseInstanceOf(InvalidConfigurationException.class);
        results.get(group).get();
        awaitEverywhere();
        assertThat(describe(topic).entries()).noneMatch(entry -> entry.source() == ConfigSource.DYNAMIC_TOPIC_CONFIG);
        assertThat(describe(group).get("consumer.session.timeout.ms").value()).isEqualTo("50000");
        assertThat(clients.admin
                        .listConfigResources(Set.of(), new ListConfigResourcesOptions())
                        .all()
                        .get())
                .contains(topic, BROKER, group);
    }

    @Test
    void loweringMinIsrLetsWritesResumeAndConfigsSurviveARestartOfAllNodes() throws Exception {
        alter(topic, op(SET, "min.insync.replicas", "3"), op(APPEND, "cleanup.policy", "compact"));
        alter(BROKER, op(SET, "num.io.threads", "3"));
        CLUSTER.stop(3);
        try (var producer = clients.producer()) {
            var waiting = producer.send(new ProducerRecord<>(topic.name(), "key", "kept"));
            await().until(() -> producer.metrics().entrySet().stream()
                    .anyMatch(metric -> metric.getKey().name().equals("record-retry-total")
                            && (double) metric.getValue().metricValue() > 0));
            assertThat(waiting).isNotDone();

            clients.admin
                    .incrementalAlterConfigs(Map.of(topic, List.of(op(SET, "min.insync.replicas", "2"))))
                    .all()
                    .get();
            waiting.get();
        } finally {
            CLUSTER.stop(2);
            CLUSTER.stop(1);
            CLUSTER.start();
        }

        clients.awaitFullIsr(topic.name());
        assertThat(clients.read(topic.name(), 0)).containsExactly("kept");
        assertThat(describe(topic).get("cleanup.policy").value()).isEqualTo("delete,compact");
        assertThat(describe(BROKER).get("num.io.threads").value()).isEqualTo("3");
    }

    private void assertTooLarge(int bytes) {
        assertThatThrownBy(() -> write(bytes)).hasCauseInstanceOf(RecordTooLargeException.class);
    }

    private void write(int bytes) throws Exception {
        clients.write(topic.name(), 0, List.of("x".repeat(bytes)));
    }

    private Config describe(ConfigResource resource) throws Exception {
        var options = new DescribeConfigsOptions().includeSynonyms(true).includeDocumentation(true);
        return clients.admin
                .describeConfigs(List.of(resource), options)
                .all()
                .get()
                .get(resource);
    }

    private void alter(ConfigResource resource, AlterConfigOp... ops) throws Exception {
        clients.admin
                .incrementalAlterConfigs(Map.of(resource, List.of(ops)))
                .all()
                .get();
        awaitEverywhere();
    }

    private static void awaitEverywhere() {
        await().until(() -> CLUSTER.layout().brokerIds().stream()
                        .map(id -> CLUSTER.broker(id).metadata().image().version())
                        .distinct()
                        .count()
                == 1);
    }

    private static AlterConfigOp op(AlterConfigOp.OpType type, String name, String value) {
        return new AlterConfigOp(new ConfigEntry(name, value), type);
    }
}
