package io.millrace.core.routing.v1;

import static java.util.Map.entry;

import com.google.protobuf.Message;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.peer.proto.PeerHeartbeat;
import io.millrace.core.peer.proto.PeerStanding;
import io.millrace.core.routing.RequestRouter;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.CommitOffsetsRequest;
import io.millrace.v1.CommitOffsetsResponse;
import io.millrace.v1.DeleteGroupRequest;
import io.millrace.v1.DeleteGroupResponse;
import io.millrace.v1.DeleteOffsetsRequest;
import io.millrace.v1.DeleteOffsetsResponse;
import io.millrace.v1.DescribeGroupRequest;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.FetchOffsetsRequest;
import io.millrace.v1.FetchOffsetsResponse;
import io.millrace.v1.ListGroupsRequest;
import io.millrace.v1.ListGroupsResponse;
import io.millrace.v1.PartitionName;
import io.millrace.v1.TransactionalProducer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** The requests that a group's coordinator answers for other brokers. It checks no ACLs: {@link RoutedGroups} does. */
public final class GroupRpcs {
    public static final PeerRpc<PeerHeartbeat, PeerStanding> HEARTBEAT =
            new PeerRpc<>(PeerHeartbeat.getDefaultInstance(), PeerStanding.getDefaultInstance());
    public static final PeerRpc<CommitOffsetsRequest, CommitOffsetsResponse> COMMIT =
            new PeerRpc<>(CommitOffsetsRequest.getDefaultInstance(), CommitOffsetsResponse.getDefaultInstance());
    public static final PeerRpc<FetchOffsetsRequest, FetchOffsetsResponse> FETCH_OFFSETS =
            new PeerRpc<>(FetchOffsetsRequest.getDefaultInstance(), FetchOffsetsResponse.getDefaultInstance());
    static final PeerRpc<DeleteOffsetsRequest, DeleteOffsetsResponse> DELETE_OFFSETS =
            new PeerRpc<>(DeleteOffsetsRequest.getDefaultInstance(), DeleteOffsetsResponse.getDefaultInstance());
    static final PeerRpc<DescribeGroupRequest, DescribeGroupResponse> DESCRIBE_GROUP =
            new PeerRpc<>(DescribeGroupRequest.getDefaultInstance(), DescribeGroupResponse.getDefaultInstance());
    static final PeerRpc<DeleteGroupRequest, DeleteGroupResponse> DELETE_GROUP =
            new PeerRpc<>(DeleteGroupRequest.getDefaultInstance(), DeleteGroupResponse.getDefaultInstance());
    static final PeerRpc<ListGroupsRequest, ListGroupsResponse> LIST_GROUPS =
            new PeerRpc<>(ListGroupsRequest.getDefaultInstance(), ListGroupsResponse.getDefaultInstance());

    private final MetadataCache metadata;
    private final GroupCoordinator groups;
    private final RequestRouter router;

    public GroupRpcs(MetadataCache metadata, GroupCoordinator groups, RequestRouter router) {
        this.metadata = metadata;
        this.groups = groups;
        this.router = router;
        router.register(HEARTBEAT, this::heartbeatHere);
        router.register(COMMIT, this::commitHere);
        router.register(FETCH_OFFSETS, this::fetchOffsetsHere);
        router.register(DELETE_OFFSETS, this::deleteOffsetsHere);
        router.register(DESCRIBE_GROUP, this::describeHere);
        router.register(DELETE_GROUP, this::deleteHere);
        router.register(LIST_GROUPS, request -> listHere());
    }

    public <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> call(
            CallScope call, PeerRpc<Q, R> rpc, Q request, String groupId, Deadline deadline) {
        return router.call(call, rpc, request, () -> groups.findCoordinator(groupId), deadline);
    }

    /** A response from each coordinator. */
    CompletableFuture<Outcome<List<ListGroupsResponse>>> list(CallScope call, ListGroupsRequest request) {
        return router.callAllLeaders(call, LIST_GROUPS, request, InternalTopic.GROUPS);
    }

    private CompletableFuture<Outcome<PeerStanding>> heartbeatHere(PeerHeartbeat heartbeat) {
        return groups.heartbeat(heartbeat.getGroupId(), GroupMessages.decode(heartbeat))
                .thenApply(outcome -> outcome.map(HeartbeatMessages::standing));
    }

    private CompletableFuture<Outcome<CommitOffsetsResponse>> commitHere(CommitOffsetsRequest request) {
        MemberIdentity committer =
                request.hasMember() ? GroupMessages.decode(request.getMember()) : MemberIdentity.NONE;
        Map<TopicPartition, OffsetCommit> offsets = GroupMessages.decode(request.getOffsetsList());
        TransactionalProducer producer = request.getTransaction();
        var writer = new TransactionalWriter(producer.getTransactionalId(), TransactionMessages.decode(producer), true);
        var committed = request.hasTransaction()
                ? groups.commitInTransaction(request.getGroupId(), committer, writer, offsets)
                : groups.commit(request.getGroupId(), committer, offsets);
        return committed.thenApply(outcome ->
                outcome.flatMap(refused -> unlessRefused(refused, CommitOffsetsResponse.getDefaultInstance())));
    }

    private CompletableFuture<Outcome<FetchOffsetsResponse>> fetchOffsetsHere(FetchOffsetsRequest request) {
        var wanted = request.getPartitionsCount() == 0 ? null : distinct(request.getPartitionsList());
        return groups.fetch(request.getGroupId(), MemberIdentity.NONE, wanted, request.getRequireStable())
                .thenApply(outcome -> outcome.flatMap(GroupRpcs::offsetsResponse));
    }

    private CompletableFuture<Outcome<DeleteOffsetsResponse>> deleteOffsetsHere(DeleteOffsetsRequest request) {
        return groups.deleteOffsets(request.getGroupId(), distinct(request.getPartitionsList()))
                .thenApply(outcome ->
                        outcome.flatMap(refused -> unlessRefused(refused, DeleteOffsetsResponse.getDefaultInstance())));
    }

    private CompletableFuture<Outcome<DescribeGroupResponse>> describeHere(DescribeGroupRequest request) {
        return groups.describe(request.getGroupId())
                .thenApply(outcome -> outcome.map(group -> GroupMessages.description(group, metadata)));
    }

    private CompletableFuture<Outcome<DeleteGroupResponse>> deleteHere(DeleteGroupRequest request) {
        return groups.delete(request.getGroupId())
                .thenApply(outcome -> outcome.map(done -> DeleteGroupResponse.getDefaultInstance()));
    }

    private CompletableFuture<Outcome<ListGroupsResponse>> listHere() {
        return groups.list()
                .thenApply(outcome -> outcome.map(groups -> {
                    var response = ListGroupsResponse.newBuilder();
                    groups.forEach(group -> response.addGroups(GroupMessages.listing(group, metadata.nodeId())));
                    return response.build();
                }));
    }

    private static Set<TopicPartition> distinct(List<PartitionName> names) {
        return names.stream().map(PartitionMessages::decode).collect(Collectors.toSet());
    }

    private static Outcome<FetchOffsetsResponse> offsetsResponse(Map<TopicPartition, Outcome<CommittedOffset>> found) {
        var response = FetchOffsetsResponse.newBuilder();
        for (var entry : new TreeMap<>(found).entrySet()) {
            Outcome<CommittedOffset> offset = entry.getValue();
            if (!offset.isOk()) {
                return Outcome.refused(offset.error(), entry.getKey() + ": " + offset.message());
            }
            response.addOffsets(GroupMessages.encode(offset.value()));
        }
        return Outcome.ok(response.build());
    }

    /** A reply that merely listed the refusals would pass for success with a caller that does not look. */
    private static <R> Outcome<R> unlessRefused(Map<TopicPartition, ErrorCode> refused, R response) {
        var sorted = new TreeMap<>(refused);
        return sorted.isEmpty()
                ? Outcome.ok(response)
                : Outcome.refused(sorted.firstEntry().getValue(), "Only these partitions were refused: " + sorted);
    }
}
