package io.millrace.system.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.node.DispatchTables;
import io.millrace.system.kafka.KafkaSamples;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.RecordServiceGrpc;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Goes through every Kafka API and gRPC method for clients. Each must write a change to the audit log, unless it is
 * listed here, and then it must write none. A request that fails counts too, so most samples need not succeed.
 */
@Tag("slow")
class AuditTableTest {
    @RegisterExtension
    static final SecuredCluster CLUSTER = new SecuredCluster(1, Map.of("group.initial.rebalance.delay.ms", "0"));

    private static final Pattern READS = Pattern.compile("(Describe|List|Check|Get|Fetch).*");

    /** The ordinary work of producers and consumers, and what changes nothing although its name does not say so. */
    private static final Set<String> NOT_AUDITED = Set.of("""
            ApiVersions SaslHandshake SaslAuthenticate Metadata Watch FindCoordinator OffsetFetch OffsetForLeaderEpoch
            Produce ProduceBatches Consume Receive InitProducer InitProducerId InitTransactions AddPartitionsToTxn AddOffsetsToTxn
            TxnOffsetCommit EndTxn EndTransaction JoinGroup SyncGroup Heartbeat LeaveGroup ConsumerGroupHeartbeat
            CreateDelegationToken RenewDelegationToken ExpireDelegationToken
            ShareGroupHeartbeat ShareGroupDescribe ShareFetch ShareAcknowledge
            ConsumerGroupDescribe CollectDiagnostics VerifyLink""".split("\\s"));

    @TestFactory
    Stream<DynamicTest> everyKafkaApi() throws IOException {
        try (RawKafkaConnection wire = CLUSTER.wire()) {
            return List.copyOf(wire.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                            .apiKeys())
                    .stream()
                    .map(range -> ApiKeys.forId(range.apiKey()))
                    .map(api -> DynamicTest.dynamicTest(
                            api.name, () -> expect("kafka", api.name, topic -> send(api, topic))));
        }
    }

    @TestFactory
    Stream<DynamicTest> everyGrpcMethod() {
        Channel admin = CLUSTER.channel("admin");
        return DispatchTables.grpcMethods(CLUSTER.nodes.broker(1)).stream()
                .filter(method -> method.getServiceName().startsWith("millrace.v1."))
                .map(method -> DynamicTest.dynamicTest(
                        method.getFullMethodName(),
                        () -> expect("grpc", method.getBareMethodName(), topic -> call(admin, method, topic))));
    }

    private interface Attempt {
        void on(String topic) throws IOException;
    }

    private static void expect(String protocol, String api, Attempt attempt) throws IOException {
        String topic = CLUSTER.newTopic();
        CLUSTER.setAcls(SecuredCluster.allow(topic, "READ", "TOPIC", topic));
        try (var audit = new AuditLines()) {
            attempt.on(topic);
            var changes = audit.with(
                    "event=change", "principal=User:admin", "host=127.0.0.1", "protocol=" + protocol, "api=" + api);
            if (READS.matcher(api).matches() || NOT_AUDITED.contains(api)) {
                assertThat(changes).isEmpty();
            } else {
                assertThat(changes)
                        .as("the lines of %s, which needs Permissions.audit or a place in NOT_AUDITED", api)
                        .isNotEmpty();
            }
        }
    }

    private static void send(ApiKeys api, String topic) throws IOException {
        int version = api.latestVersion(false);
        ApiMessage request = new KafkaSamples(topic, idOf(topic)).request(api, version);
        if (request instanceof OffsetCommitRequestData commit) {
            commit.setMemberId("").setGroupInstanceId(null).setGenerationIdOrMemberEpoch(-1);
        } else if (request instanceof CreateAclsRequestData acls) {
            acls.creations()
                    .get(0)
                    .setPrincipal("User:bob")
                    .setHost("*")
                    .setResourcePatternType((byte) 3)
                    .setOperation((byte) 3)
                    .setPermissionType((byte) 3);
        } else if (request instanceof DeleteAclsRequestData acls) {
            acls.filters()
                    .get(0)
                    .setResourceTypeFilter((byte) 1)
                    .setPrincipalFilter(null)
                    .setHostFilter(null)
                    .setPatternTypeFilter((byte) 1)
                    .setOperation((byte) 1)
                    .setPermissionType((byte) 1);
        }
        try (RawKafkaConnection wire = CLUSTER.wire("admin")) {
            wire.call(request, version, ApiMessage.class);
        }
    }

    private static void call(Channel channel, MethodDescriptor<?, ?> method, String topic) {
        // A stream that reads waits for a record.
        RecordServiceGrpc.newBlockingStub(channel)
                .produce(ProduceRequest.newBuilder()
                        .setTopic(topic)
                        .addRecords(NewRecord.getDefaultInstance())
                        .build());
        switch (method.getBareMethodName()) {
            case "CommitOffsets" ->
                CLUSTER.admin
                        .groups()
                        .alterOffsets(topic, Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(0)))
                        .join();
            case "DeleteAcls" -> CLUSTER.setAcls();
            default -> new GrpcSamples(topic, idOf(topic)).call(channel, method);
        }
    }

    private static UUID idOf(String topic) {
        return CLUSTER.nodes.broker(1).metadata().image().topic(topic).id();
    }
}
