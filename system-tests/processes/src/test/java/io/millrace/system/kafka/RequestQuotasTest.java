package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.createRequest;
import static io.millrace.system.kafka.KafkaRequests.metadataRequest;
import static io.millrace.system.kafka.KafkaRequests.newTopic;
import static io.millrace.system.kafka.KafkaRequests.only;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import io.millrace.client.admin.Admin;
import io.millrace.common.Uuids;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.node.startup.FormatRequest;
import io.millrace.node.storage.NodeStorage;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.QuotaListing;
import io.millrace.v1.QuotaSubject;
import io.millrace.v1.RecordServiceGrpc;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The quotas on request time and on topic changes. Each test has its own client id. */
@Tag("slow")
class RequestQuotasTest {
    @RegisterExtension
    static final TestCluster NODE = TestCluster.of(1, Map.of("controller.quota.window.num", "1"));

    private static final short THROTTLED = Errors.THROTTLING_QUOTA_EXCEEDED.code();

    private final String clientId = Uuids.format(Uuids.random());

    @Test
    void aKafkaClientOverItsRequestPercentageIsToldItsThrottleAndHeldToIt() throws IOException {
        limit("request_percentage", 0.000001);
        try (var wire = connect();
                var other = new RawKafkaConnection(NODE.address(1))) {
            throttleOf(wire);

            long startNs = System.nanoTime();
            assertThat(throttleOf(wire)).as("one window at most").isEqualTo(1000);
            assertThat(throttleOf(other)).isZero();
            throttleOf(wire);
            assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofMillis(990));
        }
        assertThat(NODE.broker(1).stats().throttles().counts()).containsKey("request_percentage");
    }

    @Test
    void aGrpcCallerOverItsRequestPercentageWaits() throws IOException {
        limit("request_percentage", 0.000001);
        var headers = new Metadata();
        headers.put(Metadata.Key.of("millrace-client-id", Metadata.ASCII_STRING_MARSHALLER), clientId);
        ManagedChannel channel = Grpc.newChannelBuilderForAddress(
                        "127.0.0.1", NODE.address(1).port(), InsecureChannelCredentials.create())
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .build();
        try (var wire = new RawKafkaConnection(NODE.address(1))) {
            var read = FetchRequest.newBuilder().setTopic(wire.create(1).name()).build();
            var stub = RecordServiceGrpc.newBlockingStub(channel);
            assertThat(stub.fetch(read).getThrottleTimeMs()).isZero();

            long startNs = System.nanoTime();
            assertThat(stub.fetch(read).getThrottleTimeMs()).isEqualTo(1000);
            assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofMillis(990));
        } finally {
            channel.shutdownNow();
        }
    }

    @Test
    void aClientInDebtForTopicChangesIsRefusedWithAThrottle() throws IOException {
        limit("controller_mutation_rate", 0.01);
        var first = newTopic(2);
        assertThat(only(create(newTopic(2).setReplicationFactor((short) 9), 7).topics())
                        .errorCode())
                .as("a refused change costs nothing")
                .isEqualTo(Errors.INVALID_REPLICATION_FACTOR.code());

        CreateTopicsResponseData accepted = create(first, 7);
        CreateTopicsResponseData refused = create(newTopic(1), 7);

        assertThat(only(accepted.topics()).errorCode()).isZero();
        assertThat(accepted.throttleTimeMs()).isZero();
        assertThat(only(refused.topics()).errorCode()).isEqualTo(THROTTLED);
        assertThat(refused.throttleTimeMs()).isBetween(100_000, 199_000);
        try (var growing = connect();
                var deleting = connect()) {
            var grow = new CreatePartitionsRequestData();
            grow.topics()
                    .add(new CreatePartitionsRequestData.CreatePartitionsTopic()
                            .setName(first.name())
                            .setCount(3)
                            .setAssignments(null));
            var delete = new DeleteTopicsRequestData().setTopicNames(List.of(first.name()));

            assertThat(only(growing.call(grow, 3, CreatePartitionsResponseData.class)
                                    .results())
                            .errorCode())
                    .isEqualTo(THROTTLED);
            assertThat(only(deleting.call(delete, 5, DeleteTopicsResponseData.class)
                                    .responses())
                            .errorCode())
                    .isEqualTo(THROTTLED);
        }
    }

    @Test
    void aClientFromBeforeKip599IsThrottledButNotRefused() throws IOException {
        limit("controller_mutation_rate", 0.01);
        create(newTopic(1), 5);

        CreateTopicsResponseData second = create(newTopic(1), 5);

        assertThat(only(second.topics()).errorCode()).isZero();
        assertThat(second.throttleTimeMs()).isBetween(100_000, 199_000);
    }

    @Test
    void belowFeatureLevel2TheseQuotasCannotBeSetButTheirRemovalSucceeds() {
        try (TestCluster old = TestCluster.of(1).start()) {
            old.stop(1);
            old.wipe(1);
            NodeStorage.format(
                    NodeConfig.of(old.layout().settings(1)),
                    new FormatRequest(
                            old.layout().clusterId(),
                            false,
                            Map.of(),
                            null,
                            false,
                            false,
                            Map.of(),
                            FinalizedFeatures.UNSTORED));
            try (Admin admin = Admin.builder()
                    .properties(Map.of("bootstrap.servers", old.start().bootstrapServers()))
                    .build()) {
                var user = QuotaSubject.newBuilder().setUser("carol").build();
                var anyIp = QuotaSubject.newBuilder().setDefaultIp(true).build();

                assertThatThrownBy(() -> admin.security()
                                .alterQuota(user, Map.of("request_percentage", 5L), List.of())
                                .join())
                        .hasMessageContaining("needs feature level 2");
                assertThatThrownBy(() -> admin.security()
                                .alterQuota(anyIp, Map.of("connection_creation_rate", 5L), List.of())
                                .join())
                        .hasMessageContaining("needs feature level 2");
                admin.security()
                        .alterQuota(anyIp, Map.of(), List.of("connection_creation_rate"))
                        .join();
                admin.security()
                        .alterQuota(user, Map.of("producer_byte_rate", 5L), List.of("request_percentage"))
                        .join();

                assertThat(admin.security().quotas().join())
                        .containsExactly(QuotaListing.newBuilder()
                                .setSubject(user)
                                .putRates("producer_byte_rate", 5)
                                .build());
            }
        }
    }

    private CreateTopicsResponseData create(CreatableTopic topic, int version) throws IOException {
        try (var wire = connect()) {
            return wire.call(createRequest(topic), version, CreateTopicsResponseData.class);
        }
    }

    private static int throttleOf(RawKafkaConnection wire) throws IOException {
        return wire.call(metadataRequest(), 12, MetadataResponseData.class).throttleTimeMs();
    }

    private RawKafkaConnection connect() throws IOException {
        var wire = new RawKafkaConnection(NODE.address(1));
        wire.setClientId(clientId);
        return wire;
    }

    private void limit(String key, double rate) {
        try (Admin admin = Admin.builder()
                .properties(Map.of("bootstrap.servers", NODE.bootstrapServers()))
                .build()) {
            admin.security()
                    .alterFractionalQuota(
                            QuotaSubject.newBuilder().setClientId(clientId).build(), Map.of(key, rate), List.of())
                    .join();
        }
    }
}
