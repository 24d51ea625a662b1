package io.millrace.system.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.FeatureMetadata;
import org.apache.kafka.clients.admin.FeatureUpdate;
import org.apache.kafka.clients.admin.FeatureUpdate.UpgradeType;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.UpdateFeaturesOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidUpdateVersionException;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.UpdateFeaturesRequestData;
import org.apache.kafka.common.message.UpdateFeaturesRequestData.FeatureUpdateKey;
import org.apache.kafka.common.message.UpdateFeaturesResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Features as Kafka's clients see and change them (KIP-584). */
class UpdateFeaturesTest {
    private static final String TRANSACTIONS = "transaction.version";

    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1, Map.of("transaction.state.log.num.partitions", "1"));

    @AutoClose
    private final Admin admin = Admin.create(Map.of("bootstrap.servers", CLUSTER.bootstrapServers()));

    @AfterEach
    void restoreTheLevel() throws Exception {
        update(TRANSACTIONS, 2, UpgradeType.UPGRADE, false);
    }

    @Test
    void aNewClusterIsAtTheNewestLevelsAndAChangeRaisesTheEpoch() throws Exception {
        FeatureMetadata before = features();
        assertThat(before.finalizedFeatures().get("metadata.version").maxVersionLevel())
                .isEqualTo((short) 33);
        assertThat(before.supportedFeatures().get("metadata.version").minVersion())
                .isEqualTo((short) 32);
        assertThat(before.finalizedFeatures().get("group.version").maxVersionLevel())
                .isEqualTo((short) 1);

        update(TRANSACTIONS, 1, UpgradeType.SAFE_DOWNGRADE, true);
        assertThat(transactionVersion()).isEqualTo(2);

        update(TRANSACTIONS, 0, UpgradeType.SAFE_DOWNGRADE, false);
        assertThat(features().finalizedFeatures()).doesNotContainKey(TRANSACTIONS);
        assertThat(features().finalizedFeaturesEpoch().orElseThrow())
                .isGreaterThan(before.finalizedFeaturesEpoch().orElseThrow());
    }

    @Test
    void theMetadataVersionIsNeverLowered() {
        assertThatThrownBy(() -> update("metadata.version", 32, UpgradeType.UNSAFE_DOWNGRADE, false))
                .hasCauseInstanceOf(InvalidUpdateVersionException.class)
                .hasMessageContaining("Unsupported metadata.version downgrade from 33 to 32");
    }

    @Test
    void aRangeThatStartsAtZeroIsListedFromVersion4On() throws IOException {
        var request = new ApiVersionsRequestData().setClientSoftwareName("test").setClientSoftwareVersion("1");
        try (var broker = new RawKafkaConnection(CLUSTER.address(1))) {
            var old = broker.call(request, 3, ApiVersionsResponseData.class);
            assertThat(old.supportedFeatures().find(TRANSACTIONS)).isNull();
            assertThat(old.finalizedFeatures().find(TRANSACTIONS).maxVersionLevel())
                    .isEqualTo((short) 2);
            assertThat(broker.call(request, 4, ApiVersionsResponseData.class)
                            .supportedFeatures()
                            .find(TRANSACTIONS)
                            .maxVersion())
                    .isEqualTo((short) 2);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void eachVersionUpdatesAllFeaturesOrNone(int version) throws Exception {
        var lower = new FeatureUpdateKey().setFeature(TRANSACTIONS).setMaxVersionLevel((short) 1);
        assertThat(send(version, lower).errorMessage()).contains("without setting the upgrade type");
        if (version == 0) {
            lower.setAllowDowngrade(true);
        } else {
            assertThat(send(version, lower.setUpgradeType((byte) 9)).errorMessage())
                    .contains("the given upgrade type");
            lower.setUpgradeType((byte) 2);
        }

        var refused = send(
                version, lower, new FeatureUpdateKey().setFeature("no\nsuch").setMaxVersionLevel((short) 1));
        assertThat(refused.errorCode()).isEqualTo(Errors.INVALID_UPDATE_VERSION.code());
        assertThat(refused.errorMessage())
                .startsWith("The update failed for all features")
                .contains("metadata.version")
                .hasLineCount(1);
        assertThat(refused.results()).isEmpty();
        assertThat(transactionVersion()).isEqualTo(2);

        var done = send(version, lower);
        assertThat(done.errorCode()).isZero();
        assertThat(done.results().stream().map(result -> result.feature() + " " + result.errorCode()))
                .isEqualTo(version < 2 ? List.of(TRANSACTIONS + " 0") : List.of());
        assertThat(transactionVersion()).isEqualTo(1);
    }

    /** With KIP-890 every transaction bumps the producer's epoch, and with the older protocol none does. */
    @Test
    @Tag("slow")
    void aRunningProducerFollowsTheTransactionVersionDownAndUp() throws Exception {
        admin.createTopics(List.of(new NewTopic("ledger", 1, (short) 1))).all().get();
        var committed = new ArrayList<String>();
        Map<String, Object> settings =
                Map.of("bootstrap.servers", CLUSTER.bootstrapServers(), "transactional.id", "writer");
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            for (int level : List.of(1, 2)) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>("ledger", "before " + level)).get();
                update(TRANSACTIONS, level, level == 1 ? UpgradeType.SAFE_DOWNGRADE : UpgradeType.UPGRADE, false);
                // The client learns of features only on a new connection.
                CLUSTER.stop(1);
                CLUSTER.start();
                producer.send(new ProducerRecord<>("ledger", "after " + level)).get();
                producer.commitTransaction();
                committed.addAll(List.of("before " + level, "after " + level));

                producer.beginTransaction();
                producer.send(new ProducerRecord<>("ledger", "aborted")).get();
                producer.abortTransaction();

                int epoch = producerEpoch();
                producer.beginTransaction();
                producer.send(new ProducerRecord<>("ledger", "at " + level)).get();
                producer.commitTransaction();
                committed.add("at " + level);
                assertThat(producerEpoch() - epoch)
                        .as("epoch bumps at level %d", level)
                        .isEqualTo(level - 1);
            }
        }
        assertThat(readCommitted("ledger", committed.size())).isEqualTo(committed);
    }

    private int producerEpoch() throws Exception {
        return admin.describeTransactions(List.of("writer"))
                .description("writer")
                .get()
                .producerEpoch();
    }

    private static List<String> readCommitted(String topic, int count) {
        var values = new ArrayList<String>();
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                CLUSTER.bootstrapServers(),
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "earliest");
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition(topic, 0)));
            await().pollInSameThread().until(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
                return values.size() >= count;
            });
        }
        return values;
    }

    private static UpdateFeaturesResponseData send(int version, FeatureUpdateKey... keys) throws IOException {
        var request = new UpdateFeaturesRequestData();
        Stream.of(keys).forEach(key -> request.featureUpdates().add(key.duplicate()));
        try (var broker = new RawKafkaConnection(CLUSTER.address(1))) {
            return broker.call(request, version, UpdateFeaturesResponseData.class);
        }
    }

    private void update(String feature, int level, UpgradeType type, boolean validateOnly) throws Exception {
        admin.updateFeatures(
                        Map.of(feature, new FeatureUpdate((short) level, type)),
                        new UpdateFeaturesOptions().validateOnly(validateOnly))
                .all()
                .get();
    }

    private FeatureMetadata features() throws Exception {
        return admin.describeFeatures().featureMetadata().get();
    }

    private int transactionVersion() throws Exception {
        return features().finalizedFeatures().get(TRANSACTIONS).maxVersionLevel();
    }
}
