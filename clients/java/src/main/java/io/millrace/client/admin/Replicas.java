package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterClient;
import io.millrace.client.internal.OffsetMessages;
import io.millrace.v1.AlterReplicaLogDirsRequest;
import io.millrace.v1.AlterReplicaLogDirsResponse;
import io.millrace.v1.CancelReassignmentsRequest;
import io.millrace.v1.CancelReassignmentsResponse;
import io.millrace.v1.ChangeReplicationFactorRequest;
import io.millrace.v1.DescribeLogDirsRequest;
import io.millrace.v1.DescribeLogDirsResponse;
import io.millrace.v1.ElectLeadersRequest;
import io.millrace.v1.ElectLeadersResponse;
import io.millrace.v1.ElectionType;
import io.millrace.v1.ListReassignmentsRequest;
import io.millrace.v1.ListReassignmentsResponse;
import io.millrace.v1.LogDir;
import io.millrace.v1.PartitionName;
import io.millrace.v1.PartitionResult;
import io.millrace.v1.PartitionTarget;
import io.millrace.v1.ReassignRequest;
import io.millrace.v1.ReassignResponse;
import io.millrace.v1.Reassignment;
import io.millrace.v1.ReplicaServiceGrpc;
import io.millrace.v1.UnregisterBrokerRequest;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Reassigns partitions, elects leaders, and manages log directories. Lists are sorted by topic and partition. */
public final class Replicas {
    private final ClusterClient link;

    Replicas(ClusterClient link) {
        this.link = link;
    }

    /**
     * Starts reassigning each partition to these brokers, of which the first becomes its preferred leader. Any error in
     * the plan fails the whole plan. {@link #reassignments} shows what is still in progress.
     */
    public CompletableFuture<List<PartitionResult>> reassign(Map<TopicPartition, List<Integer>> targets) {
        return reassign(targets, false);
    }

    /** With {@code keepReplicationFactor}, no partition may gain or lose a replica. */
    public CompletableFuture<List<PartitionResult>> reassign(
            Map<TopicPartition, List<Integer>> targets, boolean keepReplicationFactor) {
        var request = ReassignRequest.newBuilder().setKeepReplicationFactor(keepReplicationFactor);
        targets.forEach((partition, brokerIds) -> request.addTargets(PartitionTarget.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .addAllBrokerIds(brokerIds)));
        return offLoop(link.call(ReplicaServiceGrpc.getReassignMethod(), request.build())
                .thenApply(ReassignResponse::getResultsList));
    }

    /** A partition that is not being reassigned gets the refusal NO_REASSIGNMENT_IN_PROGRESS. */
    public CompletableFuture<List<PartitionResult>> cancelReassignments(Collection<TopicPartition> partitions) {
        var request = CancelReassignmentsRequest.newBuilder().addAllPartitions(names(partitions));
        return offLoop(link.callAtMostOnce(ReplicaServiceGrpc.getCancelReassignmentsMethod(), request.build())
                .thenApply(CancelReassignmentsResponse::getResultsList));
    }

    /** The reassignments in progress, including automatic ones. */
    public CompletableFuture<List<Reassignment>> reassignments() {
        return offLoop(link.call(
                        ReplicaServiceGrpc.getListReassignmentsMethod(), ListReassignmentsRequest.getDefaultInstance())
                .thenApply(ListReassignmentsResponse::getReassignmentsList));
    }

    /** Starts the reassignments that give each of the topic's partitions this many replicas. */
    public CompletableFuture<Void> changeReplicationFactor(String topic, int replicationFactor) {
        var request =
                ChangeReplicationFactorRequest.newBuilder().setTopic(topic).setReplicationFactor(replicationFactor);
        return offLoop(link.call(ReplicaServiceGrpc.getChangeReplicationFactorMethod(), request.build())
                .thenAccept(reply -> {}));
    }

    /** A partition that needs no election gets the refusal ELECTION_NOT_NEEDED. */
    public CompletableFuture<List<PartitionResult>> electLeaders(
            ElectionType type, Collection<TopicPartition> partitions) {
        return partitions.isEmpty()
                ? CompletableFuture.completedFuture(List.of())
                : elect(ElectLeadersRequest.newBuilder().setType(type).addAllPartitions(names(partitions)));
    }

    /** Gives a result for each partition of the cluster that needed an election. */
    public CompletableFuture<List<PartitionResult>> electAllLeaders(ElectionType type) {
        return elect(ElectLeadersRequest.newBuilder().setType(type).setAllPartitions(true));
    }

    /** Fails with BROKER_NOT_AVAILABLE unless the broker is live. */
    public CompletableFuture<List<LogDir>> logDirs(int brokerId) {
        return logDirs(brokerId, List.of());
    }

    /** Lists only the replicas of these topics, unless none is named. */
    public CompletableFuture<List<LogDir>> logDirs(int brokerId, Collection<String> topics) {
        var request = DescribeLogDirsRequest.newBuilder().addAllTopics(topics);
        return offLoop(link.callAt(brokerId, ReplicaServiceGrpc.getDescribeLogDirsMethod(), request.build())
                .thenApply(DescribeLogDirsResponse::getLogDirsList));
    }

    /**
     * Starts to move a broker's replicas to these of its log directories. {@link #logDirs} shows a future replica until
     * its move ends. The present directory cancels a move, and an empty path lets the broker choose. A replica that is
     * yet to arrive gets the refusal REPLICA_NOT_AVAILABLE, and is created in its directory later.
     */
    public CompletableFuture<List<PartitionResult>> alterLogDirs(int brokerId, Map<TopicPartition, String> logDirs) {
        var request = AlterReplicaLogDirsRequest.newBuilder();
        logDirs.forEach((partition, path) -> request.addReplicasBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .setLogDir(path));
        return offLoop(link.callAt(brokerId, ReplicaServiceGrpc.getAlterReplicaLogDirsMethod(), request.build())
                .thenApply(AlterReplicaLogDirsResponse::getResultsList));
    }

    /** Removes a broker's registration. Fails with BROKER_ID_NOT_REGISTERED if there is none. */
    public CompletableFuture<Void> unregisterBroker(int brokerId) {
        var request = UnregisterBrokerRequest.newBuilder().setBrokerId(brokerId);
        return offLoop(link.callAtMostOnce(ReplicaServiceGrpc.getUnregisterBrokerMethod(), request.build())
                .thenAccept(reply -> {}));
    }

    private CompletableFuture<List<PartitionResult>> elect(ElectLeadersRequest.Builder request) {
        return offLoop(link.call(ReplicaServiceGrpc.getElectLeadersMethod(), request.build())
                .thenApply(ElectLeadersResponse::getResultsList));
    }

    private static List<PartitionName> names(Collection<TopicPartition> partitions) {
        return partitions.stream().map(OffsetMessages::nameOf).toList();
    }
}
