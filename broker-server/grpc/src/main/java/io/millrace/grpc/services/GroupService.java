package io.millrace.grpc.services;

import io.grpc.stub.StreamObserver;
import io.millrace.core.consume.ConsumeService;
import io.millrace.core.routing.v1.RoutedGroups;
import io.millrace.grpc.call.GrpcCalls;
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

/** millrace.v1.GroupService. */
public final class GroupService extends GroupServiceGrpc.GroupServiceImplBase {
    private final GrpcCalls calls;
    private final RoutedGroups groups;
    private final ConsumeService consumers;

    public GroupService(GrpcCalls calls, RoutedGroups groups, ConsumeService consumers) {
        this.calls = calls;
        this.groups = groups;
        this.consumers = consumers;
    }

    @Override
    public void heartbeat(HeartbeatRequest request, StreamObserver<HeartbeatResponse> responses) {
        calls.answer(responses, call -> groups.heartbeat(call, request));
    }

    @Override
    public void commitOffsets(CommitOffsetsRequest request, StreamObserver<CommitOffsetsResponse> responses) {
        calls.answer(responses, call -> groups.commitOffsets(call, request));
    }

    @Override
    public void fetchOffsets(FetchOffsetsRequest request, StreamObserver<FetchOffsetsResponse> responses) {
        calls.answer(responses, call -> groups.fetchOffsets(call, request));
    }

    @Override
    public void deleteOffsets(DeleteOffsetsRequest request, StreamObserver<DeleteOffsetsResponse> responses) {
        calls.answer(responses, call -> groups.deleteOffsets(call, request));
    }

    @Override
    public void listGroups(ListGroupsRequest request, StreamObserver<ListGroupsResponse> responses) {
        calls.answer(responses, call -> groups.list(call, request));
    }

    @Override
    public void describeGroup(DescribeGroupRequest request, StreamObserver<DescribeGroupResponse> responses) {
        calls.answer(responses, call -> groups.describe(call, request));
    }

    @Override
    public void deleteGroup(DeleteGroupRequest request, StreamObserver<DeleteGroupResponse> responses) {
        calls.answer(responses, call -> groups.delete(call, request));
    }

    @Override
    public StreamObserver<ConsumeRequest> consume(StreamObserver<ConsumeResponse> responses) {
        return new MemberRequests<>(consumers.open(calls.begin(responses), GrpcCalls.streamOf(responses)), responses);
    }
}
