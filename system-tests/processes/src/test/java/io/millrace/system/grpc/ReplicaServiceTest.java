package io.millrace.system.grpc;

import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.GrpcStubs.on;
import static io.millrace.system.grpc.GrpcStubs.partition;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.grpc.Status.Code;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.CancelReassignmentsRequest;
import io.millrace.v1.ChangeReplicationFactorRequest;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.DescribeLogDirsRequest;
import io.millrace.v1.DescribeTopicsRequest;
import io.millrace.v1.ElectLeadersRequest;
import io.millrace.v1.ElectionType;
import io.millrace.v1.ListReassignmentsRequest;
import io.millrace.v1.PartitionDescription;
import io.millrace.v1.PartitionTarget;
import io.millrace.v1.ReassignRequest;
import io.millrace.v1.Reassignment;
import io.millrace.v1.ReplicaServiceGrpc;
import io.millrace.v1.UnregisterBrokerRequest;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReplicaServiceTest {
    @RegisterExtension
    static final TestCluster CLUSTER =
            TestCluster.withRoles(List.of("broker,controller", "broker", "broker"), Map.of("balancer.enable", "false"));

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    @BeforeEach
    void restartStoppedNodes() {
        CLUSTER.start();
    }

    @Test
    void aReassignmentIsShownEverywhereUntilItIsCancelled() {
        String topic = create(1, 2);
        CLUSTER.stop(3);

        replicas().reassign(plan(target(topic, 0, 3, 1)));

        assertThat(moves(topic))
                .containsExactly(Reassignment.newBuilder()
                        .setTopic(topic)
                        .setPartition(0)
                        .addAllReplicas(List.of(3, 1, 2))
                        .addAddingReplicas(3)
                        .addRemovingReplicas(2)
                        .setCause("reassigned by hand")
                        .build());
        assertThat(moves("absent")).isEmpty();
        assertThat(describe(topic).getAddingReplicasList()).containsExactly(3);
        assertThat(describe(topic).getRemovingReplicasList()).containsExactly(2);
        assertThat(List.of(cancel(topic), cancel(topic))).containsExactly("", "NO_REASSIGNMENT_IN_PROGRESS");
        assertThat(describe(topic).getReplicasList()).containsExactly(1, 2);
    }

    @Test
    void anyMistakeRefusesTheWholePlan() {
        String sound = create(1);
        String other = create(1);
        PartitionTarget good = target(sound, 0, 2);

        for (PartitionTarget bad : List.of(target(other, 0, 99), target(other, 0, 2, 2), target(other, 0), good)) {
            assertRefused(
                    Code.INVALID_ARGUMENT,
                    "INVALID_REPLICA_ASSIGNMENT",
                    () -> replicas().reassign(plan(good, bad)));
        }
        assertRefused(
                Code.NOT_FOUND,
                "UNKNOWN_TOPIC_OR_PARTITION",
                () -> replicas().reassign(plan(good, target(other, -1, 2))));
        assertThat(describe(sound).getReplicasList()).containsExactly(1);
    }

    @Test
    void aLargerFactorCopiesTheRecordsAndAnImpossibleOneIsRefused() {
        String topic = create(1);
        stubs.write(topic, 0, "a", "b");

        changeFactor(topic, 3);

        await().until(() -> describe(topic).getInSyncReplicasCount() == 3);
        assertThat(List.of(sizeOn(2, topic), sizeOn(3, topic))).containsOnly(sizeOn(1, topic));
        assertThat(sizeOn(1, topic)).isPositive();
        for (int factor : new int[] {-1, 0, 4}) {
            assertRefused(Code.INVALID_ARGUMENT, "INVALID_REPLICATION_FACTOR", () -> changeFactor(topic, factor));
        }
    }

    @Test
    void anElectionNeedsItsTypeAndItsPartitions() {
        String topic = create(1, 2);
        replicas().reassign(plan(target(topic, 0, 2, 1)));
        var untyped = ElectLeadersRequest.newBuilder().addPartitions(partition(topic, 0));
        var typed = untyped.clone().setType(ElectionType.ELECTION_TYPE_PREFERRED);

        for (var bad :
                List.of(untyped, typed.clone().clearPartitions(), typed.clone().setAllPartitions(true))) {
            assertRefused(
                    Code.INVALID_ARGUMENT, "INVALID_REQUEST", () -> replicas().electLeaders(bad.build()));
        }
        assertThat(replicas().electLeaders(typed.build()).getResults(0).hasRefusal())
                .isFalse();
        assertThat(describe(topic).getLeaderId()).isEqualTo(2);
    }

    @Test
    void anUnregisteredBrokersReplicaIsOffline() {
        String topic = create(3, 1, 2);
        var request = UnregisterBrokerRequest.newBuilder().setBrokerId(3).build();
        assertRefused(
                Code.INVALID_ARGUMENT,
                "INVALID_REQUEST",
                () -> replicas().unregisterBroker(UnregisterBrokerRequest.getDefaultInstance()));
        CLUSTER.stop(3);
        await().until(() -> !CLUSTER.broker(1).metadata().image().isActive(3));

        replicas().unregisterBroker(request);

        assertRefused(
                Code.NOT_FOUND, "BROKER_ID_NOT_REGISTERED", () -> replicas().unregisterBroker(request));
        assertThat(describe(topic).getOfflineReplicasList()).containsExactly(3);
        stubs.write(topic, 0, "still served");
        assertThat(stubs.readAll(2, topic, 0)).containsExactly("still served");
    }

    private String create(Integer... brokers) {
        return stubs.create(CreateTopicRequest.newBuilder().addAssignments(on(brokers)));
    }

    private PartitionDescription describe(String topic) {
        return stubs.admin(1)
                .describeTopics(
                        DescribeTopicsRequest.newBuilder().addNames(topic).build())
                .getTopics(0)
                .getPartitions(0);
    }

    private List<Reassignment> moves(String topic) {
        return replicasAt(2)
                .listReassignments(
                        ListReassignmentsRequest.newBuilder().addTopics(topic).build())
                .getReassignmentsList();
    }

    /** Returns the refusal's name, or nothing. */
    private String cancel(String topic) {
        var request = CancelReassignmentsRequest.newBuilder().addPartitions(partition(topic, 0));
        return replicas()
                .cancelReassignments(request.build())
                .getResults(0)
                .getRefusal()
                .getName();
    }

    private void changeFactor(String topic, int factor) {
        var request = ChangeReplicationFactorRequest.newBuilder().setTopic(topic);
        replicas().changeReplicationFactor(request.setReplicationFactor(factor).build());
    }

    private long sizeOn(int broker, String topic) {
        var stored = replicasAt(broker)
                .describeLogDirs(
                        DescribeLogDirsRequest.newBuilder().addTopics(topic).build())
                .getLogDirs(0)
                .getReplicasList();
        assertThat(stored).hasSize(1);
        return stored.get(0).getSizeBytes();
    }

    private ReplicaServiceGrpc.ReplicaServiceBlockingStub replicas() {
        return replicasAt(1);
    }

    private ReplicaServiceGrpc.ReplicaServiceBlockingStub replicasAt(int broker) {
        return ReplicaServiceGrpc.newBlockingStub(stubs.channel(broker)).withDeadlineAfter(60, SECONDS);
    }

    private static ReassignRequest plan(PartitionTarget... targets) {
        return ReassignRequest.newBuilder().addAllTargets(List.of(targets)).build();
    }

    private static PartitionTarget target(String topic, int partition, Integer... brokers) {
        return PartitionTarget.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .addAllBrokerIds(List.of(brokers))
                .build();
    }
}
