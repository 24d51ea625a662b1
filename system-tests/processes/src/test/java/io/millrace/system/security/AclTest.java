package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.TIMEOUT;
import static io.millrace.system.security.SecuredCluster.allow;
import static io.millrace.system.security.SecuredCluster.newName;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.grpc.Channel;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.consumer.Consumer;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.common.Uuids;
import io.millrace.node.DispatchTables;
import io.millrace.system.kafka.KafkaSamples;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.v1.DescribeLogDirsRequest;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.InitTransactionsRequest;
import io.millrace.v1.ListTransactionsRequest;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.ReplicaServiceGrpc;
import io.millrace.v1.TransactionServiceGrpc;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What PermissionTableTest does not cover: hidden names, forwarding, open streams and patterns. */
@Tag("slow")
class AclTest {
    @RegisterExtension
    static final SecuredCluster CLUSTER = new SecuredCluster(3, Map.of());

    @Test
    void kafkasAdminCreatesFindsAndDeletesAcls() throws Exception {
        CLUSTER.setAcls();
        var entry = new AccessControlEntry("User:alice", "127.0.0.0/8", AclOperation.WRITE, AclPermissionType.ALLOW);
        var prefixed = new AclBinding(new ResourcePattern(ResourceType.TOPIC, "name-", PatternType.PREFIXED), entry);
        var other = new AclBinding(new ResourcePattern(ResourceType.TOPIC, "other", PatternType.LITERAL), entry);
        String topic = CLUSTER.newTopic();
        var applying = new AclBindingFilter(
                new ResourcePatternFilter(ResourceType.TOPIC, topic, PatternType.MATCH), AccessControlEntryFilter.ANY);
        try (var admin = Admin.create(CLUSTER.properties("admin"));
                var alice = Admin.create(CLUSTER.properties("alice"))) {
            admin.createAcls(List.of(prefixed, other)).all().get();
            CLUSTER.awaitMetadataOnAllBrokers();
            assertThat(admin.describeAcls(applying).values().get()).containsExactly(prefixed);
            var options = new org.apache.kafka.clients.admin.DescribeTopicsOptions().includeAuthorizedOperations(true);
            assertThat(alice.describeTopics(List.of(topic), options)
                            .allTopicNames()
                            .get()
                            .get(topic)
                            .authorizedOperations())
                    .containsExactlyInAnyOrder(AclOperation.WRITE, AclOperation.DESCRIBE);

            assertThat(admin.deleteAcls(List.of(applying)).all().get()).containsExactly(prefixed);
            CLUSTER.awaitMetadataOnAllBrokers();
            assertThat(admin.describeAcls(AclBindingFilter.ANY).values().get()).containsExactly(other);
        }
    }

    @Test
    void aNameThatMayNotBeDescribedGetsTheSameAnswerWhetherItExistsOrNot() throws IOException {
        String real = CLUSTER.newTopic();
        String absent = real.replace("name", "none");
        CLUSTER.admin
                .groups()
                .alterOffsets(real, Map.of(new TopicPartition(real, 0), new OffsetAndMetadata(0)))
                .join();
        CLUSTER.setAcls();
        UUID id = CLUSTER.nodes.broker(1).metadata().image().topic(real).id();
        try (RawKafkaConnection alice = CLUSTER.wire("alice")) {
            for (var served : io.millrace.kafka.messages.ApiKey.values()) {
                ApiKeys api = ApiKeys.forId(served.id());
                if (!api.name.startsWith("Sasl")) {
                    int version = api.oldestVersion();
                    assertThat(alice.call(new KafkaSamples(real, id).request(api, version), version, ApiMessage.class)
                                    .toString()
                                    .replace(real, absent))
                            .isEqualTo(alice.call(
                                            new KafkaSamples(absent, id).request(api, version),
                                            version,
                                            ApiMessage.class)
                                    .toString());
                }
            }
        }
        Channel alice = CLUSTER.channel("alice");
        for (var method : DispatchTables.grpcMethods(CLUSTER.nodes.broker(1))) {
            assertThat(new GrpcSamples(real, id)
                            .call(alice, method)
                            .replace(real, absent)
                            .replaceFirst("version: \\d+", ""))
                    .isEqualTo(new GrpcSamples(absent, id).call(alice, method).replaceFirst("version: \\d+", ""));
        }
    }

    @Test
    void listsLeaveOutWhatMayNotBeDescribed() throws Exception {
        String shown = CLUSTER.newTopic();
        String hidden = CLUSTER.newTopic();
        var offsets = Map.of(
                new TopicPartition(shown, 0),
                new OffsetAndMetadata(0),
                new TopicPartition(hidden, 0),
                new OffsetAndMetadata(0));
        for (String name : List.of(shown, hidden)) {
            CLUSTER.admin.groups().alterOffsets(name, offsets).join();
            TransactionServiceGrpc.newBlockingStub(CLUSTER.channel("admin"))
                    .initTransactions(InitTransactionsRequest.newBuilder()
                            .setTransactionalId(name)
                            .build());
        }
        CLUSTER.setAcls(
                allow("alice", "DESCRIBE", "TOPIC", shown),
                allow("alice", "DESCRIBE", "GROUP", shown),
                allow("alice", "DESCRIBE", "TRANSACTIONAL_ID", shown),
                allow("bob", "DESCRIBE", "TOPIC", shown),
                allow("bob", "DESCRIBE", "CLUSTER", ""));
        try (var kafkas = Admin.create(CLUSTER.properties("alice"));
                var bob = Admin.create(CLUSTER.properties("bob"));
                var ours = io.millrace.client.admin.Admin.builder()
                        .properties(CLUSTER.properties("alice"))
                        .build()) {
            var bobs = ReplicaServiceGrpc.newBlockingStub(CLUSTER.channel(
                    CLUSTER.nodes
                            .broker(1)
                            .metadata()
                            .image()
                            .topic(shown)
                            .partition(0)
                            .leader(),
                    Map.of("authorization", SecuredCluster.basic("bob", "bob-secret"))));
            assertThat(List.of(
                            kafkas.listTopics().names().get(),
                            kafkas.listGroups().all().get(),
                            kafkas.listTransactions().all().get(),
                            kafkas.listConsumerGroupOffsets(shown).all().get(),
                            bob.describeLogDirs(List.of(1, 2, 3))
                                    .allDescriptions()
                                    .get(),
                            ours.topics().list().join(),
                            ours.groups().list().join(),
                            ours.groups().offsets(shown).join(),
                            TransactionServiceGrpc.newBlockingStub(CLUSTER.channel("alice"))
                                    .listTransactions(ListTransactionsRequest.getDefaultInstance()),
                            bobs.describeLogDirs(DescribeLogDirsRequest.getDefaultInstance())))
                    .allSatisfy(
                            list -> assertThat(list.toString()).contains(shown).doesNotContain(hidden));
        }
    }

    @Test
    void aForwardedCallIsAuthorizedForItsCallerAndNotForTheBroker() {
        String topic = CLUSTER.newTopic();
        int other = CLUSTER.nodes
                                .broker(1)
                                .metadata()
                                .image()
                                .topic(topic)
                                .partition(0)
                                .leader()
                        % 3
                + 1;
        CLUSTER.setAcls(allow("alice", "WRITE", "TOPIC", topic));
        var alice = RecordServiceGrpc.newBlockingStub(
                CLUSTER.channel(other, Map.of("authorization", SecuredCluster.basic("alice", "alice-secret"))));

        assertThat(alice.produce(ProduceRequest.newBuilder()
                                .setTopic(topic)
                                .addRecords(NewRecord.getDefaultInstance())
                                .build())
                        .getPositionsCount())
                .isOne();
        assertThatThrownBy(() ->
                        alice.fetch(FetchRequest.newBuilder().setTopic(topic).build()))
                .hasMessageContaining("'User:alice' lacks READ");
    }

    @Test
    void writingToAMissingTopicCreatesItOnlyWithThatPermission() {
        String topic = newName();
        CLUSTER.setAcls(allow("alice", "WRITE", "TOPIC", topic));
        try (var kafkas = new KafkaProducer<>(
                        CLUSTER.properties("alice"), new StringSerializer(), new StringSerializer());
                var ours = Producer.builder(Serde.strings(), Serde.strings())
                        .properties(CLUSTER.properties("alice"))
                        .build()) {
            assertThatThrownBy(() -> kafkas.send(new org.apache.kafka.clients.producer.ProducerRecord<>(topic, "x"))
                            .get())
                    .hasMessageContaining("TopicAuthorizationException");
            assertThatThrownBy(() -> ours.send(ProducerRecord.of(topic, "x")).get())
                    .hasMessageContaining("lacks CREATE");
        }
        assertThat(CLUSTER.nodes.broker(1).metadata().image().topic(topic)).isNull();
    }

    @Test
    void aRevokedPermissionEndsOpenStreams() throws Exception {
        String topic = CLUSTER.newTopic();
        CLUSTER.setAcls(allow("alice", "WRITE", "TOPIC", topic), allow("alice", "READ", "TOPIC", topic));
        try (var producer = Producer.builder(Serde.strings(), Serde.strings())
                        .properties(CLUSTER.properties("alice"))
                        .build();
                var admins = Producer.builder(Serde.strings(), Serde.strings())
                        .properties(CLUSTER.properties("admin"))
                        .build();
                var consumer = Consumer.builder(Serde.strings(), Serde.strings())
                        .properties(CLUSTER.properties("alice"))
                        .build()) {
            producer.send(ProducerRecord.of(topic, "before")).get();
            consumer.assign(List.of(new TopicPartition(topic, 0)));
            consumer.seekToBeginning(List.of());
            assertThat(consumer.poll(TIMEOUT)).hasSize(1);

            CLUSTER.setAcls();
            admins.send(ProducerRecord.of(topic, "after")).get();

            assertThatThrownBy(() ->
                            producer.send(ProducerRecord.of(topic, "refused")).get())
                    .hasMessageContaining("Not authorized");
            assertThatThrownBy(() -> consumer.poll(TIMEOUT)).hasMessageContaining("lacks READ");
        }
    }

    @Test
    void aPatternFindsWhatItsMemberMayDescribeAndFollowsTheAcls() {
        String first = CLUSTER.newTopic();
        String second = CLUSTER.newTopic();
        String group = newName();
        CLUSTER.setAcls(allow("alice", "READ", "GROUP", group), allow("alice", "READ", "TOPIC", first));
        Map<String, Object> properties = CLUSTER.properties("alice");
        properties.putAll(Map.of("group.id", group, "group.protocol", "consumer"));
        try (var consumer = new KafkaConsumer<>(properties, new StringDeserializer(), new StringDeserializer())) {
            Callable<List<String>> assigned = () -> {
                consumer.poll(Duration.ofMillis(50));
                return consumer.assignment().stream()
                        .map(each -> each.topic())
                        .sorted()
                        .toList();
            };
            consumer.subscribe(new org.apache.kafka.clients.consumer.SubscriptionPattern("name-.*"));
            assertThat(await().atMost(TIMEOUT).pollInSameThread().until(assigned, topics -> !topics.isEmpty()))
                    .containsExactly(first);

            CLUSTER.admin
                    .security()
                    .createAcls(List.of(allow("alice", "READ", "TOPIC", second)))
                    .join();

            assertThat(await().atMost(TIMEOUT).pollInSameThread().until(assigned, topics -> topics.size() > 1))
                    .containsExactlyInAnyOrder(first, second);
        }
    }

    @Test
    void aRevokedPermissionEndsAFetchSession() throws IOException {
        String topic = CLUSTER.newTopic();
        CLUSTER.setAcls(allow("alice", "READ", "TOPIC", topic));
        var opening = new FetchRequestData()
                .setSessionEpoch(0)
                .setTopics(List.of(new FetchRequestData.FetchTopic()
                        .setTopic(topic)
                        .setPartitions(List.of(new FetchRequestData.FetchPartition()))));
        try (RawKafkaConnection alice = CLUSTER.wire("alice")) {
            var next = new FetchRequestData()
                    .setSessionId(
                            alice.call(opening, 12, FetchResponseData.class).sessionId());
            assertThat(alice.call(next.setSessionEpoch(1), 12, FetchResponseData.class)
                            .errorCode())
                    .isZero();

            CLUSTER.setAcls();

            assertThat(KafkaSamples.errorsIn(alice.call(next.setSessionEpoch(2), 12, ApiMessage.class), 12))
                    .containsExactly(Errors.TOPIC_AUTHORIZATION_FAILED);
        }
    }

    @Test
    void aReaderCannotFetchAsAReplica() throws IOException {
        String topic = CLUSTER.newTopic();
        CLUSTER.setAcls(allow("alice", "READ", "TOPIC", topic));
        var request = (FetchRequestData) new KafkaSamples(topic, Uuids.ZERO).request(ApiKeys.FETCH, 12);
        try (RawKafkaConnection alice = CLUSTER.wire("alice")) {
            assertThat(KafkaSamples.errorsIn(alice.call(request.setReplicaId(2), 12, ApiMessage.class), 12))
                    .containsExactly(Errors.TOPIC_AUTHORIZATION_FAILED);
        }
    }
}
