package io.millrace.system.grpc;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.GrpcStubs.on;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServiceResponse;
import io.millrace.core.peer.proto.PeerFindOffset;
import io.millrace.core.peer.proto.PeerServiceGrpc;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.AddPartitionsRequest;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.AlterConfigsRequest;
import io.millrace.v1.ConfigResource;
import io.millrace.v1.ConfigSource;
import io.millrace.v1.ConfigValue;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.DeleteTopicRequest;
import io.millrace.v1.DescribeClusterRequest;
import io.millrace.v1.DescribeConfigsRequest;
import io.millrace.v1.DescribeQuorumRequest;
import io.millrace.v1.DescribeTopicsRequest;
import io.millrace.v1.ListTopicsRequest;
import io.millrace.v1.QuorumMember;
import io.millrace.v1.TopicDescription;
import io.millrace.v1.TopicListing;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AdminServiceTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3);

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    private final String name = GrpcStubs.newName();

    @Test
    void aTopicIsCreatedGrownAndDeleted() {
        var admin = stubs.admin(2);
        String id = admin.createTopic(topic().setPartitionCount(2)
                        .setReplicationFactor(2)
                        .putConfigs("segment.ms", "60000")
                        .build())
                .getTopicId();
        admin.addPartitions(AddPartitionsRequest.newBuilder()
                .setName(name)
                .setPartitionCount(3)
                .addAssignments(on(3, 1))
                .build());

        var describe = DescribeTopicsRequest.newBuilder().addNames(name).build();
        TopicDescription described = admin.describeTopics(describe).getTopics(0);
        assertThat(described.getTopicId()).isEqualTo(id);
        assertThat(described.getPartitionsList()).hasSize(3).allMatch(partition -> partition.getReplicasCount() == 2);
        assertThat(described.getPartitions(2).getReplicasList()).containsExactly(3, 1);
        assertThat(described.getPartitions(2).getLeaderId()).isEqualTo(3);
        assertThat(described.getConfigsList())
                .contains(ConfigValue.newBuilder()
                        .setName("segment.ms")
                        .setValue("60000")
                        .setSource(ConfigSource.CONFIG_SOURCE_TOPIC)
                        .build());
        assertThat(topicNames()).contains(name);

        admin.deleteTopic(DeleteTopicRequest.newBuilder().setTopicId(id).build());
        assertRefused(NOT_FOUND, "UNKNOWN_TOPIC_OR_PARTITION", () -> admin.describeTopics(describe));
    }

    @Test
    void changesThatRaceThroughAllBrokersAreAllKept() throws Exception {
        var resource = ConfigResource.newBuilder().setTopic(name).build();
        String key = "leader.replication.throttled.replicas";
        List<String> items = IntStream.range(0, 30).mapToObj(i -> i + ":1").toList();
        stubs.admin(1).createTopic(topic().build());

        for (var change : IntStream.range(0, items.size())
                .mapToObj(i -> AdminServiceGrpc.newFutureStub(stubs.channel(i % 3 + 1))
                        .alterConfigs(AlterConfigsRequest.newBuilder()
                                .setResource(resource)
                                .putAppend(key, items.get(i))
                                .build()))
                .toList()) {
            change.get();
        }
        var bad = AlterConfigsRequest.newBuilder()
                .setResource(resource)
                .addDelete(key)
                .putSet("segment.ms", "0")
                .build();
        assertRefused(INVALID_ARGUMENT, "INVALID_CONFIG", () -> stubs.admin(2).alterConfigs(bad));

        var described = stubs.admin(2)
                .describeConfigs(DescribeConfigsRequest.newBuilder()
                        .setResource(resource)
                        .addNames(key)
                        .build())
                .getConfigs(0);
        assertThat(described.getValue().split(",")).containsExactlyInAnyOrderElementsOf(items);
        assertThat(described.getSource()).isEqualTo(ConfigSource.CONFIG_SOURCE_TOPIC);
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_REQUEST",
                () -> stubs.admin(2).describeConfigs(DescribeConfigsRequest.getDefaultInstance()));
    }

    @Test
    void refusedAndValidateOnlyCreationsChangeNothing() {
        var admin = stubs.admin(2);
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_PARTITIONS",
                () -> admin.createTopic(topic().setPartitionCount(-1).build()));
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_REPLICATION_FACTOR",
                () -> admin.createTopic(topic().setReplicationFactor(4).build()));
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_REPLICA_ASSIGNMENT",
                () -> admin.createTopic(topic().addAssignments(on(1, 1)).build()));
        assertThat(assertRefused(
                        INVALID_ARGUMENT,
                        "INVALID_CONFIG",
                        () -> admin.createTopic(
                                topic().putConfigs("segment.ms", "soon").build())))
                .contains("segment.ms");
        assertThat(admin.createTopic(topic().setValidateOnly(true).build()).getPartitionCount())
                .isEqualTo(1);

        assertThat(topicNames()).doesNotContain(name);
    }

    @Test
    void changesThatMakeNoSenseAreRefused() {
        var admin = stubs.admin(2);
        admin.createTopic(topic().setPartitionCount(2).build());
        assertRefused(ALREADY_EXISTS, "TOPIC_ALREADY_EXISTS", () -> admin.createTopic(topic().build()));
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_PARTITIONS",
                () -> admin.addPartitions(AddPartitionsRequest.newBuilder()
                        .setName(name)
                        .setPartitionCount(1)
                        .build()));
        assertRefused(
                INVALID_ARGUMENT, "INVALID_REQUEST", () -> admin.deleteTopic(DeleteTopicRequest.getDefaultInstance()));
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_REQUEST",
                () -> admin.deleteTopic(
                        DeleteTopicRequest.newBuilder().setTopicId("?").build()));
        assertRefused(
                NOT_FOUND,
                "UNKNOWN_TOPIC_OR_PARTITION",
                () -> admin.deleteTopic(
                        DeleteTopicRequest.newBuilder().setName("absent").build()));
    }

    @Test
    void theClusterAndItsQuorumAreDescribed() {
        var cluster = stubs.admin(3).describeCluster(DescribeClusterRequest.getDefaultInstance());
        assertThat(cluster.getClusterId()).isEqualTo(CLUSTER.layout().clusterId());
        assertThat(cluster.getAnsweringBrokerId()).isEqualTo(3);
        assertThat(cluster.getBrokersList())
                .extracting(broker -> broker.getHost() + ":" + broker.getPort())
                .containsExactly(CLUSTER.bootstrapServers().split(","));

        var quorum = stubs.admin(3).describeQuorum(DescribeQuorumRequest.getDefaultInstance());
        assertThat(quorum.getVotersList())
                .extracting(QuorumMember::getId)
                .containsExactlyInAnyOrder(1, 2, 3)
                .contains(quorum.getLeaderId());
        assertThat(quorum.getHighWatermark()).isPositive();
    }

    @Test
    void reflectionListsTheServices() throws Exception {
        var reflection =
                ServerReflectionGrpc.newBlockingV2Stub(stubs.channel(1)).serverReflectionInfo();
        reflection.write(
                ServerReflectionRequest.newBuilder().setListServices("").build());

        assertThat(reflection.read().getListServicesResponse().getServiceList())
                .extracting(ServiceResponse::getName)
                .contains(
                        "millrace.v1.RecordService",
                        "millrace.v1.AdminService",
                        "grpc.health.v1.Health",
                        "grpc.reflection.v1alpha.ServerReflection");
    }

    @Test
    void aCallForwardedByAnotherClusterIsRefused() {
        var request = PeerFindOffset.newBuilder().setClusterId("another").build();
        assertThat(assertRefused(
                        INVALID_ARGUMENT,
                        "INVALID_REQUEST",
                        () -> PeerServiceGrpc.newBlockingStub(stubs.channel(1)).findOffset(request)))
                .contains("another cluster");
    }

    private CreateTopicRequest.Builder topic() {
        return CreateTopicRequest.newBuilder().setName(name);
    }

    private List<String> topicNames() {
        return stubs.admin(2).listTopics(ListTopicsRequest.getDefaultInstance()).getTopicsList().stream()
                .map(TopicListing::getName)
                .toList();
    }
}
