package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;
import static io.millrace.grpc.Statuses.valueOrThrow;
import static io.millrace.metadata.access.AclOperation.ALTER;
import static io.millrace.metadata.access.AclOperation.DESCRIBE;

import io.grpc.stub.StreamObserver;
import io.millrace.common.ErrorCode;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.ElectionType;
import io.millrace.core.admin.ReassignmentSpec;
import io.millrace.core.call.CallContext;
import io.millrace.core.routing.v1.PartitionMessages;
import io.millrace.storage.TopicPartition;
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
import io.millrace.v1.PartitionResult;
import io.millrace.v1.ReassignRequest;
import io.millrace.v1.ReassignResponse;
import io.millrace.v1.ReplicaServiceGrpc;
import io.millrace.v1.UnregisterBrokerRequest;
import io.millrace.v1.UnregisterBrokerResponse;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** millrace.v1.ReplicaService. */
final class ReplicaService extends ReplicaServiceGrpc.ReplicaServiceImplBase {
    private final BrokerServer core;
    private final GrpcCalls calls;

    ReplicaService(BrokerServer core, GrpcCalls calls) {
        this.core = core;
        this.calls = calls;
    }

    @Override
    public void reassign(ReassignRequest request, StreamObserver<ReassignResponse> replies) {
        List<ReassignmentSpec> plan = request.getTargetsList().stream()
                .map(target -> new ReassignmentSpec(
                        new TopicPartition(target.getTopic(), target.getPartition()), target.getBrokerIdsList()))
                .toList();
        calls.answer(
                ALTER,
                replies,
                call -> carryOut(call, plan, !request.getKeepReplicationFactor())
                        .thenApply(results -> ReassignResponse.newBuilder()
                                .addAllResults(results)
                                .build()));
    }

    @Override
    public void cancelReassignments(
            CancelReassignmentsRequest request, StreamObserver<CancelReassignmentsResponse> replies) {
        List<ReassignmentSpec> plan = request.getPartitionsList().stream()
                .map(name -> new ReassignmentSpec(PartitionMessages.decode(name), null))
                .toList();
        calls.answer(
                ALTER,
                replies,
                call -> carryOut(call, plan, true)
                        .thenApply(results -> CancelReassignmentsResponse.newBuilder()
                                .addAllResults(results)
                                .build()));
    }

    @Override
    public void listReassignments(ListReassignmentsRequest request, StreamObserver<ListReassignmentsResponse> replies) {
        calls.answer(
                DESCRIBE,
                replies,
                call -> call.onLoop(core.replicaAdmin().currentImage(call.timeoutMs()))
                        .thenApply(image -> ListReassignmentsResponse.newBuilder()
                                .addAllReassignments(ReplicaMessages.moves(
                                        valueOrThrow(image), chooser(request.getTopicsList(), call)))
                                .build()));
    }

    @Override
    public void changeReplicationFactor(
            ChangeReplicationFactorRequest request, StreamObserver<ChangeReplicationFactorResponse> replies) {
        calls.answer(
                ALTER,
                replies,
                call -> core.replicaAdmin()
                        .changeReplicationFactor(request.getTopic(), request.getReplicationFactor(), call.timeoutMs())
                        .thenApply(outcome -> valueOrThrow(
                                outcome.map(done -> ChangeReplicationFactorResponse.getDefaultInstance()))));
    }

    @Override
    public void electLeaders(ElectLeadersRequest request, StreamObserver<ElectLeadersResponse> replies) {
        calls.answer(ALTER, replies, call -> {
            require(
                    request.getAllPartitions() == request.getPartitionsList().isEmpty(),
                    "Set either partitions or all_partitions");
            List<TopicPartition> named = request.getPartitionsList().stream()
                    .map(PartitionMessages::decode)
                    .toList();
            return call.onLoop(core.replicaAdmin()
                            .elect(typeOf(request), request.getAllPartitions() ? null : named, call.timeoutMs()))
                    .thenApply(outcome -> ElectLeadersResponse.newBuilder()
                            .addAllResults(ReplicaMessages.results(valueOrThrow(outcome)))
                            .build());
        });
    }

    @Override
    public void describeLogDirs(DescribeLogDirsRequest request, StreamObserver<DescribeLogDirsResponse> replies) {
        calls.answer(
                DESCRIBE,
                replies,
                call -> core.logDirUsage().describe().thenApply(directories -> {
                    Predicate<String> isChosen = chooser(request.getTopicsList(), call);
                    var reply = DescribeLogDirsResponse.newBuilder().setBrokerId(core.nodeId());
                    directories.forEach(directory -> reply.addLogDirs(ReplicaMessages.logDir(directory, isChosen)));
                    return reply.build();
                }));
    }

    @Override
    public void unregisterBroker(UnregisterBrokerRequest request, StreamObserver<UnregisterBrokerResponse> replies) {
        calls.answer(ALTER, replies, call -> {
            require(request.hasBrokerId(), "Set broker_id");
            return core.replicaAdmin()
                    .unregister(request.getBrokerId(), call.timeoutMs())
                    .thenApply(outcome ->
                            valueOrThrow(outcome.map(done -> UnregisterBrokerResponse.getDefaultInstance())));
        });
    }

    private CompletableFuture<List<PartitionResult>> carryOut(
            CallContext call, List<ReassignmentSpec> plan, boolean allowFactorChange) {
        return call.onLoop(core.replicaAdmin().reassign(plan, allowFactorChange, false, call.timeoutMs()))
                .thenApply(outcome -> ReplicaMessages.results(valueOrThrow(outcome)));
    }

    private static ElectionType typeOf(ElectLeadersRequest request) {
        return switch (request.getType()) {
            case ELECTION_TYPE_PREFERRED -> ElectionType.PREFERRED;
            case ELECTION_TYPE_UNCLEAN -> ElectionType.UNCLEAN;
            case ELECTION_TYPE_UNSPECIFIED, UNRECOGNIZED ->
                throw Statuses.status(
                        ErrorCode.INVALID_REQUEST, "type must be ELECTION_TYPE_PREFERRED or ELECTION_TYPE_UNCLEAN");
        };
    }

    /** Naming no topic chooses all that the caller may see. */
    private static Predicate<String> chooser(List<String> topics, CallContext call) {
        Set<String> named = Set.copyOf(topics);
        return topic ->
                (named.isEmpty() || named.contains(topic)) && call.permissions().seesTopic(topic);
    }
}
