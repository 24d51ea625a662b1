package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.newName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonObject;
import io.millrace.core.audit.AuditLog;
import io.millrace.system.kafka.KafkaSamples;
import io.millrace.system.kafka.RawKafkaConnection;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class AuditLogTest {
    @RegisterExtension
    static final SecuredCluster CLUSTER = new SecuredCluster(1, Map.of());

    @AutoClose
    private final AuditLines audit = new AuditLines();

    @AutoClose
    private final Admin kafka = kafkaAdmin("admin");

    @Test
    void aTopicsLifeIsLoggedWithItsFailuresButNotItsValidations() throws Exception {
        String topic = newName();
        var wanted = List.of(new NewTopic(topic, 2, (short) 1).configs(Map.of("retention.ms", "5000")));
        kafka.createTopics(wanted, new CreateTopicsOptions().validateOnly(true))
                .all()
                .get();
        kafka.createTopics(wanted).all().get();
        assertThatThrownBy(() -> kafka.createTopics(wanted).all().get()).hasMessageContaining("exists");
        CLUSTER.admin.topics().delete(topic).join();

        assertThat(audit.with("resource=" + topic, "principal=User:admin", "listener=PLAINTEXT"))
                .map(line -> Stream.of("protocol", "operation", "outcome")
                        .map(key -> line.get(key).getAsString())
                        .toList())
                .containsExactly(
                        List.of("kafka", "CreateTopic", "SUCCESS"),
                        List.of("kafka", "CreateTopic", "TOPIC_ALREADY_EXISTS"),
                        List.of("grpc", "DeleteTopic", "SUCCESS"));
        assertThat(audit.with("resource=" + topic, "client_id=console", "partition_count=2"))
                .singleElement()
                .asString()
                .contains("retention.ms", "5000");
    }

    @Test
    void anAutomaticCreationNamesTheClientThatCausedIt() throws IOException {
        String topic = newName();
        try (RawKafkaConnection wire = CLUSTER.wire("admin")) {
            wire.call(
                    new MetadataRequestData()
                            .setTopics(List.of(new MetadataRequestData.MetadataRequestTopic().setName(topic))),
                    12,
                    ApiMessage.class);
        }
        await().until(() -> audit.with("resource=" + topic, "automatic=true", "api=Metadata", "principal=User:admin")
                        .size()
                == 1);
    }

    @Test
    void noLineHoldsASecret() throws Exception {
        var broker = new ConfigResource(ConfigResource.Type.BROKER, "1");
        for (String key : List.of(
                "listener.name.plaintext.ssl.keystore.password",
                "sasl.jaas.config",
                "my.plugin.token",
                "password=\"hunter2\"")) {
            kafka.incrementalAlterConfigs(Map.of(broker, List.of(set(key, "hunter2"))))
                    .all()
                    .toCompletionStage()
                    .exceptionally(refused -> null)
                    .toCompletableFuture()
                    .join();
        }
        CLUSTER.setPassword("carol", "SCRAM-SHA-256", "hunter2");
        for (String user : List.of("alice", "hunter2")) {
            try (RawKafkaConnection wire = CLUSTER.wire()) {
                assertThat(SecuredCluster.authenticate(wire, user, "hunter2").errorCode())
                        .isNotZero();
            }
        }
        assertThat(CLUSTER.get("/metrics?hunter2", SecuredCluster.basic("bob", "hunter2"))
                        .statusCode())
                .isEqualTo(401);

        assertThat(audit.with("operation=AlterConfigs")).hasSize(4);
        assertThat(audit.with("operation=SetCredential", "resource=carol", "mechanism=SCRAM-SHA-256"))
                .hasSize(1);
        assertThat(audit.with("event=authentication"))
                .map(line -> line.get("protocol").getAsString() + " "
                        + line.get("principal").getAsString())
                .containsExactly("kafka User:alice", "kafka ", "http User:bob");
        assertThat(audit.text()).contains("my.plugin.token").doesNotContain("hunter2");
    }

    @Test
    void aFloodOfDenialsIsCountedAndHidesNeitherAChangeNorAnotherDenial() throws Exception {
        AuditLog.flush();
        try (RawKafkaConnection bob = CLUSTER.wire("bob");
                Admin alice = kafkaAdmin("alice")) {
            bob.call(
                    new DeleteTopicsRequestData()
                            .setTopicNames(IntStream.range(0, 5000)
                                    .mapToObj(i -> "t" + i)
                                    .toList()),
                    3,
                    ApiMessage.class);
            var loggers = new ConfigResource(ConfigResource.Type.BROKER_LOGGER, "1");
            assertThatThrownBy(() -> alice.incrementalAlterConfigs(Map.of(loggers, List.of(set("root", "TRACE"))))
                            .all()
                            .get())
                    .hasCauseInstanceOf(ClusterAuthorizationException.class);
            assertThatThrownBy(
                            () -> alice.describeConfigs(List.of(loggers)).all().get())
                    .hasCauseInstanceOf(ClusterAuthorizationException.class);
        }
        String topic = CLUSTER.newTopic();

        assertThat(audit.with("resource=" + topic, "outcome=SUCCESS")).hasSize(1);
        assertThat(audit.with(
                        "principal=User:alice",
                        "outcome=DENIED",
                        "operation=ALTER_CONFIGS",
                        "api=IncrementalAlterConfigs"))
                .hasSize(1);
        int written = audit.with("principal=User:bob").size();
        assertThat(written).isBetween(1, 60);
        await().atMost(SecuredCluster.TIMEOUT)
                .untilAsserted(
                        () -> assertThat(audit.with("event=omitted", "kind=authorization", "count=" + (5000 - written)))
                                .singleElement()
                                .asString()
                                .contains("User:bob at 127.0.0.1"));
    }

    @Test
    void fiftyThousandChangesTakeFewLinesAndAreAllNamed() throws Exception {
        String topic = CLUSTER.newTopic();
        var partitions =
                Collections.nCopies(50_000, new DeleteRecordsRequestData.DeleteRecordsPartition().setOffset(0));
        kafka.deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(0)))
                .all()
                .get();
        try (RawKafkaConnection wire = CLUSTER.wire("node")) {
            // The response is left unread: Kafka's decoder takes minutes over so many results for one partition.
            wire.send(wire.frame(
                    new DeleteRecordsRequestData()
                            .setTimeoutMs(30_000)
                            .setTopics(List.of(new DeleteRecordsRequestData.DeleteRecordsTopic()
                                    .setName(topic)
                                    .setPartitions(partitions))),
                    2));
            assertThat(wire.isHungUp()).isFalse();
        }

        await().untilAsserted(() -> {
            List<JsonObject> lines = audit.with("operation=DeleteRecords", "principal=User:node", "outcome=SUCCESS");
            assertThat(lines.size()).isLessThan(1500);
            assertThat(lines.stream()
                            .mapToInt(line -> line.has("resources")
                                    ? line.getAsJsonArray("resources").size()
                                    : 1)
                            .sum())
                    .isEqualTo(50_000);
        });
    }

    @Test
    void aLongListOfPartitionsIsCutAndCounted() {
        String topic = CLUSTER.newTopic();
        var plan = new HashMap<TopicPartition, Optional<NewPartitionReassignment>>();
        IntStream.range(0, 20_000)
                .forEach(i ->
                        plan.put(new TopicPartition(topic, i), Optional.of(new NewPartitionReassignment(List.of(1)))));
        assertThatThrownBy(() -> kafka.alterPartitionReassignments(plan).all().get())
                .hasMessageContaining("Unknown");

        JsonObject line = audit.with("operation=Reassign", "outcome=PARTIAL", "count=20000", "failed=19999")
                .get(0);
        assertThat(line.getAsJsonArray("partitions").get(0).toString()).contains(topic + "-0", "SUCCESS");
        assertThat(line.getAsJsonArray("partitions").size()
                        + line.get("partitions_omitted").getAsInt())
                .isEqualTo(20_000);
        assertThat(line.toString()).hasSizeLessThan(9000);
    }

    @Test
    void offsetResetsAreLoggedButNotAMembersCommitsNorEndlessRepeats() throws Exception {
        String topic = CLUSTER.newTopic();
        for (int offset = 0; offset < 30; offset++) {
            kafka.alterConsumerGroupOffsets(topic, Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(offset)))
                    .all()
                    .get();
        }
        try (RawKafkaConnection member = CLUSTER.wire("admin")) {
            member.call(new KafkaSamples(topic, new UUID(0, 0)).request(ApiKeys.OFFSET_COMMIT, 8), 8, ApiMessage.class);
        }
        AuditLog.flush();

        assertThat(audit.with("operation=AlterOffsets", "outcome=SUCCESS"))
                .hasSize(10)
                .first()
                .asString()
                .contains(topic + "-0\",\"offset\":0");
        assertThat(audit.with("kind=repeated_commit", "count=20")).hasSize(1);
        assertThat(audit.with("client_id=test")).isEmpty();
    }

    @Test
    void turningTheAuditLogOffAndOnIsInIt() {
        CLUSTER.admin
                .configs()
                .alterLogLevels(1, Map.of(AuditLog.LOGGER, "OFF"), List.of())
                .join();
        try {
            CLUSTER.newTopic();
            assertThat(CLUSTER.admin.configs().logLevels(1).join()).containsEntry(AuditLog.LOGGER, "OFF");
        } finally {
            CLUSTER.admin
                    .configs()
                    .alterLogLevels(1, Map.of(), List.of(AuditLog.LOGGER))
                    .join();
        }
        assertThat(audit.with("event=change", "principal=User:admin"))
                .map(line -> line.get("operation").getAsString())
                .containsExactly("AlterLogLevels", "AlterLogLevels");
    }

    private static AlterConfigOp set(String key, String value) {
        return new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
    }

    private static Admin kafkaAdmin(String user) {
        Map<String, Object> properties = CLUSTER.properties(user);
        properties.put("client.id", "console");
        return Admin.create(properties);
    }
}
