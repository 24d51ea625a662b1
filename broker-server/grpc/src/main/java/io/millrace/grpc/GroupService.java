package io.millrace.grpc;

import static io.millrace.grpc.Statuses.demand;
import static io.millrace.grpc.Statuses.require;
import static io.millrace.metadata.access.Operation.DELETE;
import static io.millrace.metadata.access.Operation.DESCRIBE;
import static io.millrace.metadata.access.Operation.READ;

import com.google.protobuf.Message;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.core.BrokerCore;
import io.millrace.grpc.wire.PeerHeartbeat;
import io.millrace.metadata.access.Operation;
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
    private final BrokerCore core;
    private final Calls calls;
    private final GroupErrands groups;
    private final Leaders leaders;

    GroupService(BrokerCore core, Calls calls, GroupErrands groups, Leaders leaders) {
        this.core = core;
        this.calls = calls;
        this.groups = groups;
        this.leaders = leaders;
    }

    @Override
    public StreamObserver<ConsumeRequest> consume(StreamObserver<ConsumeResponse> replies) {
        Call call = calls.begin(replies);
        var flow = (ServerCallStreamObserver<ConsumeResponse>) replies;
        var context = new ConsumeContext(call, new ConsumeReplies(call, flow), core::image, groups, leaders);
        return new ConsumeStream(context, flow).start();
    }

    @Override
    public void heartbeat(HeartbeatRequest request, StreamObserver<HeartbeatResponse> replies) {
        calls.answer(replies, call -> {
            PeerHeartbeat beat = HeartbeatMessages.errand(request, call.identity());
            demand(call.rights().toJoin(request.getGroupId(), request.getTopicsList()));
            return atCoordinator(call, READ, groups.heartbeat, beat, request.getGroupId())
                    .thenApply(standing -> HeartbeatMessages.reply(standing, core.image()));
        });
    }

    @Override
    public void commitOffsets(CommitOffsetsRequest request, StreamObserver<CommitOffsetsResponse> replies) {
        calls.answer(replies, call -> {
            Requests.offsets(request.getOffsetsList());
            if (request.hasTransaction()) {
                Requests.producer(request.getTransaction());
                demand(call.rights().toWriteIn(request.getTransaction().getTransactionalId()));
            }
            demand(call.rights()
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
            demand(call.rights().onTopics(DESCRIBE, topicsOf(request.getPartitionsList())));
            return atCoordinator(call, DESCRIBE, groups.fetchOffsets, request, request.getGroupId())
                    .thenApply(reply -> Redactions.offsets(reply, call.rights()));
        });
    }

    @Override
    public void deleteOffsets(DeleteOffsetsRequest request, StreamObserver<DeleteOffsetsResponse> replies) {
        calls.answer(replies, call -> {
            require(request.getPartitionsCount() > 0, "Name at least one partition");
            demand(call.rights().onTopics(READ, topicsOf(request.getPartitionsList())));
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
                        .thenApply(reply -> Redactions.group(reply, call.rights())));
    }

    @Override
    public void deleteGroup(DeleteGroupRequest request, StreamObserver<DeleteGroupResponse> replies) {
        calls.answer(replies, call -> atCoordinator(call, DELETE, groups.delete, request, request.getGroupId()));
    }

    private static List<String> topicsOf(List<PartitionName> partitions) {
        return partitions.stream().map(PartitionName::getTopic).toList();
    }

    private <Q extends Message, R extends Message> CompletableFuture<R> atCoordinator(
            Call call, Operation onGroup, Errand<Q, R> errand, Q request, String groupId) {
        Requests.groupId(groupId);
        demand(call.rights().onGroup(onGroup, groupId));
        return groups.run(call, errand, request, groupId, call.deadline()).thenApply(Statuses::valueOrThrow);
    }
}
