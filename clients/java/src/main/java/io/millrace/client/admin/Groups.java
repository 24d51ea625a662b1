package io.millrace.client.admin;

import static io.millrace.client.internal.Futures.offLoop;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterLink;
import io.millrace.client.internal.Offsets;
import io.millrace.v1.DescribeGroupRequest;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.FetchOffsetsRequest;
import io.millrace.v1.GroupListing;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.ListGroupsRequest;
import io.millrace.v1.ListGroupsResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Manages consumer groups and their offsets. */
public final class Groups {
    private final ClusterLink link;

    Groups(ClusterLink link) {
        this.link = link;
    }

    /** Sorted by id. */
    public CompletableFuture<List<GroupListing>> list() {
        return offLoop(link.call(GroupServiceGrpc.getListGroupsMethod(), ListGroupsRequest.getDefaultInstance())
                .thenApply(ListGroupsResponse::getGroupsList));
    }

    /** Fails with GROUP_ID_NOT_FOUND if there is no such group. */
    public CompletableFuture<DescribeGroupResponse> describe(String groupId) {
        return offLoop(link.call(
                GroupServiceGrpc.getDescribeGroupMethod(),
                DescribeGroupRequest.newBuilder().setGroupId(groupId).build()));
    }

    /** All that the group has committed, sorted. */
    public CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> offsets(String groupId) {
        var request = FetchOffsetsRequest.newBuilder().setGroupId(groupId).build();
        return offLoop(
                link.call(GroupServiceGrpc.getFetchOffsetsMethod(), request).thenApply(Offsets::committed));
    }
}
