package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;

import com.google.protobuf.Message;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.core.BrokerCore;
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
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.HeartbeatRequest;
import io.millrace.v1.HeartbeatResponse;
import io.millrace.v1.ListGroupsRequest;
import io.millrace.v1.ListGroupsResponse;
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
        return new ConsumeStream(context, flow, CallerHost.current()).start();
    }

    @Override
    public void heartbeat(HeartbeatRequest request, StreamObserver<HeartbeatResponse> replies) {
        String host = CallerHost.current();
        calls.answer(
                replies,
                call -> atCoordinator(
                                call, groups.heartbeat, HeartbeatMessages.errand(request, host), request.getGroupId())
                        .thenApply(standing -> HeartbeatMessages.reply(standing, core.image())));
    }

    @Override
    public void commitOffsets(CommitOffsetsRequest request, StreamObserver<CommitOffsetsResponse> replies) {
        calls.answer(replies, call -> {
            Requests.offsets(request.getOffsetsList());
            if (request.hasTransaction()) {
                Requests.producer(request.getTransaction());
            }
            return atCoordinator(call, groups.commit, request, request.getGroupId());
        });
    }

    @Override
    public void fetchOffsets(FetchOffsetsRequest request, StreamObserver<FetchOffsetsResponse> replies) {
        calls.answer(replies, call -> atCoordinator(call, groups.fetchOffsets, request, request.getGroupId()));
    }

    @Override
    public void deleteOffsets(DeleteOffsetsRequest request, StreamObserver<DeleteOffsetsResponse> replies) {
        calls.answer(replies, call -> {
            require(request.getPartitionsCount() > 0, "Name at least one partition");
            return atCoordinator(call, groups.deleteOffsets, request, request.getGroupId());
        });
    }

    @Override
    public void listGroups(ListGroupsRequest request, StreamObserver<ListGroupsResponse> replies) {
        calls.answer(replies, call -> groups.list(call, request));
    }

    @Override
    public void describeGroup(DescribeGroupRequest request, StreamObserver<DescribeGroupResponse> replies) {
        calls.answer(replies, call -> atCoordinator(call, groups.describe, request, request.getGroupId()));
    }

    @Override
    public void deleteGroup(DeleteGroupRequest request, StreamObserver<DeleteGroupResponse> replies) {
        calls.answer(replies, call -> atCoordinator(call, groups.delete, request, request.getGroupId()));
    }

    private <Q extends Message, R extends Message> CompletableFuture<R> atCoordinator(
            Call call, Errand<Q, R> errand, Q request, String groupId) {
        Requests.groupId(groupId);
        return groups.run(call, errand, request, groupId, call.deadline()).thenApply(Statuses::valueOrThrow);
    }
}
