package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClusterClient;
import io.millrace.client.internal.OffsetMessages;
import io.millrace.v1.DeleteGroupRequest;
import io.millrace.v1.DeleteOffsetsRequest;
import io.millrace.v1.DescribeGroupRequest;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.FetchOffsetsRequest;
import io.millrace.v1.GroupListing;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.ListGroupsRequest;
import io.millrace.v1.ListGroupsResponse;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Manages groups of all types, and consumer groups' offsets. */
public final class Groups {
    private final ClusterClient link;

    Groups(ClusterClient link) {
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

    /** All of the group's committed offsets, sorted. */
    public CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> offsets(String groupId) {
        var request = FetchOffsetsRequest.newBuilder().setGroupId(groupId).build();
        return offLoop(
                link.call(GroupServiceGrpc.getFetchOffsetsMethod(), request).thenApply(OffsetMessages::committed));
    }

    /**
     * Commits offsets for the group, and creates it if need be. Fails with UNKNOWN_MEMBER_ID while the group has
     * members. If only some partitions are refused, the failure names them, and the other offsets are committed.
     */
    public CompletableFuture<Void> alterOffsets(String groupId, Map<TopicPartition, OffsetAndMetadata> offsets) {
        if (offsets.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        return offLoop(link.call(
                        GroupServiceGrpc.getCommitOffsetsMethod(),
                        OffsetMessages.commit(groupId, offsets).build())
                .thenAccept(reply -> {}));
    }

    /**
     * Fails with GROUP_SUBSCRIBED_TO_TOPIC if a member reads one of the topics. If only some partitions are refused, the
     * failure names them, and the others' offsets are deleted.
     */
    public CompletableFuture<Void> deleteOffsets(String groupId, Collection<TopicPartition> partitions) {
        if (partitions.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        var request = DeleteOffsetsRequest.newBuilder().setGroupId(groupId);
        partitions.forEach(each -> request.addPartitions(OffsetMessages.nameOf(each)));
        return offLoop(link.call(GroupServiceGrpc.getDeleteOffsetsMethod(), request.build())
                .thenAccept(reply -> {}));
    }

    /** Deletes a group with its offsets. Fails with NON_EMPTY_GROUP while it has members, or with GROUP_ID_NOT_FOUND. */
    public CompletableFuture<Void> delete(String groupId) {
        var request = DeleteGroupRequest.newBuilder().setGroupId(groupId).build();
        return offLoop(link.call(GroupServiceGrpc.getDeleteGroupMethod(), request)
                .handle((reply, failure) -> {
                    // The group is gone, perhaps through an earlier attempt whose answer was lost.
                    boolean isDeleted = failure == null
                            || (ClientFutures.unwrap(failure) instanceof MillraceException known
                                    && known.errorName().equals("GROUP_ID_NOT_FOUND")
                                    && known.mayHaveTakenEffect());
                    if (!isDeleted) {
                        throw new CompletionException(ClientFutures.unwrap(failure));
                    }
                    return null;
                }));
    }
}
