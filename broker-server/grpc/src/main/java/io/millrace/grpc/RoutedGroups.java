package io.millrace.grpc;

import static io.millrace.grpc.Statuses.valueOrThrow;
import static java.util.Map.entry;

import com.google.protobuf.Message;
import io.grpc.Deadline;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.grpc.wire.PeerHeartbeat;
import io.millrace.grpc.wire.PeerStanding;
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
import io.millrace.v1.GroupListing;
import io.millrace.v1.ListGroupsRequest;
import io.millrace.v1.ListGroupsResponse;
import io.millrace.v1.PartitionName;
import io.millrace.v1.TransactionalProducer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** The calls that a group's coordinator answers. */
final class RoutedGroups {
    final PeerRpc<PeerHeartbeat, PeerStanding> heartbeat;
    final PeerRpc<CommitOffsetsRequest, CommitOffsetsResponse> commit;
    final PeerRpc<FetchOffsetsRequest, FetchOffsetsResponse> fetchOffsets;
    final PeerRpc<DeleteOffsetsRequest, DeleteOffsetsResponse> deleteOffsets;
    final PeerRpc<DescribeGroupRequest, DescribeGroupResponse> describe;
    final PeerRpc<DeleteGroupRequest, DeleteGroupResponse> delete;

    private final PeerRpc<ListGroupsRequest, ListGroupsResponse> list;
    private final BrokerServer core;
    private final RequestRouter router;

    RoutedGroups(BrokerServer core, RequestRouter router) {
        this.core = core;
        this.router = router;
        heartbeat = router.define(PeerHeartbeat.getDefaultInstance(), PeerStanding.parser(), this::heartbeatHere);
        commit = router.define(
                CommitOffsetsRequest.getDefaultInstance(), CommitOffsetsResponse.parser(), this::commitHere);
        fetchOffsets = router.define(
                FetchOffsetsRequest.getDefaultInstance(), FetchOffsetsResponse.parser(), this::fetchOffsetsHere);
        deleteOffsets = router.define(
                DeleteOffsetsRequest.getDefaultInstance(), DeleteOffsetsResponse.parser(), this::deleteOffsetsHere);
        describe = router.define(
                DescribeGroupRequest.getDefaultInstance(), DescribeGroupResponse.parser(), this::describeHere);
        delete = router.define(DeleteGroupRequest.getDefaultInstance(), DeleteGroupResponse.parser(), this::deleteHere);
        list = router.define(
                ListGroupsRequest.getDefaultInstance(), ListGroupsResponse.parser(), request -> listHere());
    }

    <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> run(
            CallContext call, PeerRpc<Q, R> rpc, Q request, String groupId, Deadline deadline) {
        return router.run(call, rpc, request, () -> core.groups().findCoordinator(groupId), deadline);
    }

    CompletableFuture<ListGroupsResponse> list(CallContext call, ListGroupsRequest request) {
        return router.callAllLeaders(call, list, request, InternalTopic.GROUPS)
                .thenApply(parts -> ListGroupsResponse.newBuilder()
                        .addAllGroups(valueOrThrow(parts).stream()
                                .flatMap(part -> part.getGroupsList().stream())
                                .filter(group -> call.permissions().seesGroup(group.getGroupId()))
                                .sorted(Comparator.comparing(GroupListing::getGroupId))
                                .toList())
                        .build());
    }

    private CompletableFuture<Outcome<PeerStanding>> heartbeatHere(PeerHeartbeat heartbeat) {
        return core.groups()
                .heartbeat(heartbeat.getGroupId(), GroupMessages.decode(heartbeat))
                .thenApply(outcome -> outcome.map(GroupMessages::encode));
    }

    private CompletableFuture<Outcome<CommitOffsetsResponse>> commitHere(CommitOffsetsRequest request) {
        MemberIdentity committer =
                request.hasMember() ? GroupMessages.decode(request.getMember()) : MemberIdentity.NONE;
        Map<TopicPartition, OffsetCommit> offsets = GroupMessages.decode(request.getOffsetsList());
        TransactionalProducer producer = request.getTransaction();
        var writer = new TransactionalWriter(producer.getTransactionalId(), TransactionMessages.decode(producer), true);
        var committed = request.hasTransaction()
                ? core.groups().commitInTransaction(request.getGroupId(), committer, writer, offsets)
                : core.groups().commit(request.getGroupId(), committer, offsets);
        return committed.thenApply(outcome ->
                outcome.flatMap(refused -> unlessRefused(refused, CommitOffsetsResponse.getDefaultInstance())));
    }

    private CompletableFuture<Outcome<FetchOffsetsResponse>> fetchOffsetsHere(FetchOffsetsRequest request) {
        var wanted = request.getPartitionsCount() == 0 ? null : distinct(request.getPartitionsList());
        return core.groups()
                .fetch(request.getGroupId(), MemberIdentity.NONE, wanted, request.getRequireStable())
                .thenApply(outcome -> outcome.flatMap(RoutedGroups::offsetsReply));
    }

    private CompletableFuture<Outcome<DeleteOffsetsResponse>> deleteOffsetsHere(DeleteOffsetsRequest request) {
        return core.groups()
                .deleteOffsets(request.getGroupId(), distinct(request.getPartitionsList()))
                .thenApply(outcome ->
                        outcome.flatMap(refused -> unlessRefused(refused, DeleteOffsetsResponse.getDefaultInstance())));
    }

    private CompletableFuture<Outcome<DescribeGroupResponse>> describeHere(DescribeGroupRequest request) {
        return core.groups()
                .describe(request.getGroupId())
                .thenApply(outcome -> outcome.map(group -> GroupMessages.description(group, core)));
    }

    private CompletableFuture<Outcome<DeleteGroupResponse>> deleteHere(DeleteGroupRequest request) {
        return core.groups()
                .delete(request.getGroupId())
                .thenApply(outcome -> outcome.map(done -> DeleteGroupResponse.getDefaultInstance()));
    }

    private CompletableFuture<Outcome<ListGroupsResponse>> listHere() {
        return core.groups()
                .list()
                .thenApply(outcome -> outcome.map(groups -> {
                    var reply = ListGroupsResponse.newBuilder();
                    groups.forEach(group -> reply.addGroups(GroupMessages.listing(group, core.nodeId())));
                    return reply.build();
                }));
    }

    private static Set<TopicPartition> distinct(List<PartitionName> names) {
        return names.stream().map(PartitionMessages::decode).collect(Collectors.toSet());
    }

    private static Outcome<FetchOffsetsResponse> offsetsReply(Map<TopicPartition, Outcome<CommittedOffset>> found) {
        var reply = FetchOffsetsResponse.newBuilder();
        for (var entry : new TreeMap<>(found).entrySet()) {
            Outcome<CommittedOffset> offset = entry.getValue();
            if (!offset.isOk()) {
                return Outcome.refused(offset.error(), entry.getKey() + ": " + offset.message());
            }
            reply.addOffsets(GroupMessages.encode(offset.value()));
        }
        return Outcome.ok(reply.build());
    }

    /** A reply that merely listed the refusals would pass for success with a caller that does not look. */
    private static <R> Outcome<R> unlessRefused(Map<TopicPartition, ErrorCode> refused, R reply) {
        var sorted = new TreeMap<>(refused);
        return sorted.isEmpty()
                ? Outcome.ok(reply)
                : Outcome.refused(sorted.firstEntry().getValue(), "Only these partitions were refused: " + sorted);
    }
}
