package io.millrace.grpc;

import static io.millrace.grpc.Statuses.demand;
import static io.millrace.grpc.Statuses.require;
import static io.millrace.metadata.access.AclOperation.DELETE;
import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static io.millrace.metadata.access.AclOperation.READ;

import com.google.protobuf.Message;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.core.BrokerServer;
import io.millrace.grpc.wire.PeerHeartbeat;
import io.millrace.metadata.access.AclOperation;
import io.millrace.v1.CommitOffsetsRequest;
import io.millrace.v1.CommitOffsetsResponse;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.ConsumeResponse;
import io.millrace.v1.DeleteGroupRequest;
import io.millrace.v1.DeleteGroupResponse;
import io.millrace.v1.DeleteOffsetsRequest;
import io.millrace.v1.DeleteOffsetsResponse;
import io.millrace.v1.DescribeGroupRequest;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.FetchOffsetsRequest;
import io.millrace.v1.FetchOffsetsResponse;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.HeartbeatRequest;
import io.millrace.v1.HeartbeatResponse;
import io.millrace.v1.ListGroupsRequest;
import io.millrace.v1.ListGroupsResponse;
import io.millrace.v1.PartitionName;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** millrace.v1.GroupService. */
final class GroupService extends GroupServiceGrpc.GroupServiceImplBase {
    private final BrokerServer core;
    private final GrpcCalls calls;
    private final RoutedGroups groups;
    private final LeaderRouter leaders;

    GroupService(BrokerServer core, GrpcCalls calls, RoutedGroups groups, LeaderRouter leaders) {
        this.core = core;
        this.calls = calls;
        this.groups = groups;
        this.leaders = leaders;
    }

    @Override
    public StreamObserver<ConsumeRequest> consume(StreamObserver<ConsumeResponse> replies) {
        CallContext call = calls.begin(replies);
        var flow = (ServerCallStreamObserver<ConsumeResponse>) replies;
        var context = new ConsumeContext(call, new ConsumeResponses(call, flow), core::image, groups, leaders);
        return new ConsumeStream(context, flow).start();
    }

    @Override
    public void heartbeat(HeartbeatRequest request, StreamObserver<HeartbeatResponse> replies) {
        calls.answer(replies, call -> {
            PeerHeartbeat heartbeat = HeartbeatMessages.errand(request, call.identity());
            demand(call.permissions().toJoin(request.getGroupId(), request.getTopicsList()));
            return atCoordinator(call, READ, groups.heartbeat, heartbeat, request.getGroupId())
                    .thenApply(standing -> HeartbeatMessages.reply(standing, core.image()));
        });
    }

    @Override
    public void commitOffsets(CommitOffsetsRequest request, StreamObserver<CommitOffsetsResponse> replies) {
        calls.answer(replies, call -> {
            RequestFields.offsets(request.getOffsetsList());
            if (request.hasTransaction()) {
                RequestFields.producer(request.getTransaction());
                demand(call.permissions().toWriteIn(request.getTransaction().getTransactionalId()));
            }
            demand(call.permissions()
                    .toCommit(
                            request.getGroupId(),
                            request.getOffsetsList().stream()
                                    .map(GroupOffset::getTopic)
                                    .toList()));
            return atCoordinator(call, READ, groups.commit, request, request.getGroupId());
        });
    }

    @Override
    public void fetchOffsets(FetchOffsetsRequest request, StreamObserver<FetchOffsetsResponse> replies) {
        calls.answer(replies, call -> {
            demand(call.permissions().onTopics(DESCRIBE, topicsOf(request.getPartitionsList())));
            return atCoordinator(call, DESCRIBE, groups.fetchOffsets, request, request.getGroupId())
                    .thenApply(reply -> Redactions.offsets(reply, call.permissions()));
        });
    }

    @Override
    public void deleteOffsets(DeleteOffsetsRequest request, StreamObserver<DeleteOffsetsResponse> replies) {
        calls.answer(replies, call -> {
            require(request.getPartitionsCount() > 0, "Name at least one partition");
            demand(call.permissions().onTopics(READ, topicsOf(request.getPartitionsList())));
            return atCoordinator(call, DELETE, groups.deleteOffsets, request, request.getGroupId());
        });
    }

    @Override
    public void listGroups(ListGroupsRequest request, StreamObserver<ListGroupsResponse> replies) {
        calls.answer(replies, call -> groups.list(call, request));
    }

    @Override
    public void describeGroup(DescribeGroupRequest request, StreamObserver<DescribeGroupResponse> replies) {
        calls.answer(
                replies,
                call -> atCoordinator(call, DESCRIBE, groups.describe, request, request.getGroupId())
                        .thenApply(reply -> Redactions.group(reply, call.permissions())));
    }

    @Override
    public void deleteGroup(DeleteGroupRequest request, StreamObserver<DeleteGroupResponse> replies) {
        calls.answer(replies, call -> atCoordinator(call, DELETE, groups.delete, request, request.getGroupId()));
    }

    private static List<String> topicsOf(List<PartitionName> partitions) {
        return partitions.stream().map(PartitionName::getTopic).toList();
    }

    private <Q extends Message, R extends Message> CompletableFuture<R> atCoordinator(
            CallContext call, AclOperation onGroup, PeerRpc<Q, R> rpc, Q request, String groupId) {
        RequestFields.groupId(groupId);
        demand(call.permissions().onGroup(onGroup, groupId));
        return groups.run(call, rpc, request, groupId, call.deadline()).thenApply(Statuses::valueOrThrow);
    }
}
