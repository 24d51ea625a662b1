package io.millrace.grpc.services;

import io.grpc.stub.StreamObserver;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.ElectionType;
import io.millrace.core.admin.LogDirAdmin;
import io.millrace.core.admin.ReassignmentSpec;
import io.millrace.core.admin.ReplicaAdmin;
import io.millrace.core.routing.v1.PartitionMessages;
import io.millrace.core.routing.v1.RequestFields;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.AlterReplicaLogDirsRequest;
import io.millrace.v1.AlterReplicaLogDirsResponse;
import io.millrace.v1.CancelReassignmentsRequest;
import io.millrace.v1.CancelReassignmentsResponse;
import io.millrace.v1.ChangeReplicationFactorRequest;
import io.millrace.v1.ChangeReplicationFactorResponse;
import io.millrace.v1.DescribeLogDirsRequest;
import io.millrace.v1.DescribeLogDirsResponse;
import io.millrace.v1.ElectLeadersRequest;
import io.millrace.v1.ElectLeadersResponse;
import io.millrace.v1.ListReassignmentsRequest;
import io.millrace.v1.ListReassignmentsResponse;
import io.millrace.v1.ReassignRequest;
import io.millrace.v1.ReassignResponse;
import io.millrace.v1.ReplicaServiceGrpc;
import io.millrace.v1.UnregisterBrokerRequest;
import io.millrace.v1.UnregisterBrokerResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** millrace.v1.ReplicaService: reassignments, leader elections, log directories and broker removal. */
public final class ReplicaService extends ReplicaServiceGrpc.ReplicaServiceImplBase {
    private final GrpcCalls calls;
    private final ReplicaAdmin replicas;
    private final LogDirAdmin logDirs;
    private final int nodeId;

    public ReplicaService(GrpcCalls calls, ReplicaAdmin replicas, LogDirAdmin logDirs, int nodeId) {
        this.calls = calls;
        this.replicas = replicas;
        this.logDirs = logDirs;
        this.nodeId = nodeId;
    }

    @Override
    public void reassign(ReassignRequest request, StreamObserver<ReassignResponse> responses) {
        List<ReassignmentSpec> plan = request.getTargetsList().stream()
                .map(target -> new ReassignmentSpec(
                        new TopicPartition(target.getTopic(), target.getPartition()), target.getBrokerIdsList()))
                .toList();
        calls.answer(
                responses,
                call -> call.onLoop(replicas.reassign(
                        call.permissions(), plan, !request.getKeepReplicationFactor(), false, call.timeoutMs())),
                results -> ReassignResponse.newBuilder()
                        .addAllResults(ReplicaMessages.results(results))
                        .build());
    }

    @Override
    public void cancelReassignments(
            CancelReassignmentsRequest request, StreamObserver<CancelReassignmentsResponse> responses) {
        List<ReassignmentSpec> plan = request.getPartitionsList().stream()
                .map(name -> new ReassignmentSpec(PartitionMessages.decode(name), null))
                .toList();
        calls.answer(
                responses,
                call -> call.onLoop(replicas.reassign(call.permissions(), plan, true, false, call.timeoutMs())),
                results -> CancelReassignmentsResponse.newBuilder()
                        .addAllResults(ReplicaMessages.results(results))
                        .build());
    }

    @Override
    public void listReassignments(
            ListReassignmentsRequest request, StreamObserver<ListReassignmentsResponse> responses) {
        calls.answer(
                responses,
                call -> replicas.listReassignments(call.permissions(), call.loop(), call.timeoutMs()),
                ongoing -> ListReassignmentsResponse.newBuilder()
                        .addAllReassignments(
                                ReplicaMessages.reassignments(ongoing, topicFilter(request.getTopicsList())))
                        .build());
    }

    @Override
    public void changeReplicationFactor(
            ChangeReplicationFactorRequest request, StreamObserver<ChangeReplicationFactorResponse> responses) {
        calls.answer(
                responses,
                call -> replicas.changeReplicationFactor(
                        call.permissions(), request.getTopic(), request.getReplicationFactor(), call.timeoutMs()),
                done -> ChangeReplicationFactorResponse.getDefaultInstance());
    }

    @Override
    public void electLeaders(ElectLeadersRequest request, StreamObserver<ElectLeadersResponse> responses) {
        List<TopicPartition> named = request.getAllPartitions()
                ? null
                : request.getPartitionsList().stream()
                        .map(PartitionMessages::decode)
                        .toList();
        calls.answer(
                responses,
                call -> call.onLoop(replicas.elect(call.permissions(), typeOf(request), named, call.timeoutMs())),
                results -> ElectLeadersResponse.newBuilder()
                        .addAllResults(ReplicaMessages.results(results))
                        .build());
    }

    @Override
    public void describeLogDirs(DescribeLogDirsRequest request, StreamObserver<DescribeLogDirsResponse> responses) {
        calls.answer(responses, call -> logDirs.describe(call.permissions()), directories -> {
            Predicate<String> isWanted = topicFilter(request.getTopicsList());
            var response = DescribeLogDirsResponse.newBuilder().setBrokerId(nodeId);
            directories.forEach(directory -> response.addLogDirs(ReplicaMessages.logDir(directory, isWanted)));
            return response.build();
        });
    }

    @Override
    public void alterReplicaLogDirs(
            AlterReplicaLogDirsRequest request, StreamObserver<AlterReplicaLogDirsResponse> responses) {
        List<LogDirAdmin.ReplicaDirectory> wanted = request.getReplicasList().stream()
                .map(each -> new LogDirAdmin.ReplicaDirectory(
                        new TopicPartition(each.getTopic(), each.getPartition()),
                        each.getLogDir().isEmpty() ? null : each.getLogDir()))
                .toList();
        calls.answer(responses, call -> call.onLoop(logDirs.alter(call.permissions(), wanted)), results -> {
            var byName = new HashMap<TopicPartition, Outcome<Done>>();
            results.forEach((each, result) -> byName.put(each.replica(), result));
            return AlterReplicaLogDirsResponse.newBuilder()
                    .addAllResults(ReplicaMessages.results(byName))
                    .build();
        });
    }

    @Override
    public void unregisterBroker(UnregisterBrokerRequest request, StreamObserver<UnregisterBrokerResponse> responses) {
        Outcome<Integer> brokerId = RequestFields.required(request.hasBrokerId(), request.getBrokerId(), "broker_id");
        calls.answer(
                responses,
                call -> replicas.unregister(call.permissions(), brokerId, call.timeoutMs()),
                done -> UnregisterBrokerResponse.getDefaultInstance());
    }

    private static Outcome<ElectionType> typeOf(ElectLeadersRequest request) {
        if (request.getAllPartitions() != request.getPartitionsList().isEmpty()) {
            return Outcome.refused(ErrorCode.INVALID_REQUEST, "Set either partitions or all_partitions");
        }
        return switch (request.getType()) {
            case ELECTION_TYPE_PREFERRED -> Outcome.ok(ElectionType.PREFERRED);
            case ELECTION_TYPE_UNCLEAN -> Outcome.ok(ElectionType.UNCLEAN);
            case ELECTION_TYPE_UNSPECIFIED, UNRECOGNIZED ->
                Outcome.refused(
                        ErrorCode.INVALID_REQUEST, "type must be ELECTION_TYPE_PREFERRED or ELECTION_TYPE_UNCLEAN");
        };
    }

    /** An empty list matches every topic. */
    private static Predicate<String> topicFilter(List<String> topics) {
        Set<String> named = Set.copyOf(topics);
        return topic -> named.isEmpty() || named.contains(topic);
    }
}
