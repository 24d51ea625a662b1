package io.millrace.grpc;

import static io.millrace.grpc.Statuses.valueOrThrow;
import static java.util.Map.entry;

import com.google.protobuf.Message;
import io.grpc.Deadline;
import io.millrace.core.BrokerCore;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.groups.CommittedOffset;
import io.millrace.core.groups.Membership;
import io.millrace.core.groups.OffsetCommit;
import io.millrace.core.transactions.Writer;
import io.millrace.grpc.wire.PeerHeartbeat;
import io.millrace.grpc.wire.PeerStanding;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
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
final class GroupErrands {
    final Errand<PeerHeartbeat, PeerStanding> heartbeat;
    final Errand<CommitOffsetsRequest, CommitOffsetsResponse> commit;
    final Errand<FetchOffsetsRequest, FetchOffsetsResponse> fetchOffsets;
    final Errand<DeleteOffsetsRequest, DeleteOffsetsResponse> deleteOffsets;
    final Errand<DescribeGroupRequest, DescribeGroupResponse> describe;
    final Errand<DeleteGroupRequest, DeleteGroupResponse> delete;

    private final Errand<ListGroupsRequest, ListGroupsResponse> list;
    private final BrokerCore core;
    private final Errands errands;

    GroupErrands(BrokerCore core, Errands errands) {
        this.core = core;
        this.errands = errands;
        heartbeat = errands.define(PeerHeartbeat.getDefaultInstance(), PeerStanding.parser(), this::heartbeatHere);
        commit = errands.define(
                CommitOffsetsRequest.getDefaultInstance(), CommitOffsetsResponse.parser(), this::commitHere);
        fetchOffsets = errands.define(
                FetchOffsetsRequest.getDefaultInstance(), FetchOffsetsResponse.parser(), this::fetchOffsetsHere);
        deleteOffsets = errands.define(
                DeleteOffsetsRequest.getDefaultInstance(), DeleteOffsetsResponse.parser(), this::deleteOffsetsHere);
        describe = errands.define(
                DescribeGroupRequest.getDefaultInstance(), DescribeGroupResponse.parser(), this::describeHere);
        delete =
                errands.define(DeleteGroupRequest.getDefaultInstance(), DeleteGroupResponse.parser(), this::deleteHere);
        list = errands.define(
                ListGroupsRequest.getDefaultInstance(), ListGroupsResponse.parser(), request -> listHere());
    }

    <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> run(
            Call call, Errand<Q, R> errand, Q request, String groupId, Deadline deadline) {
        return errands.run(call, errand, request, () -> core.groups().locate(groupId), deadline);
    }

    CompletableFuture<ListGroupsResponse> list(Call call, ListGroupsRequest request) {
        return errands.survey(call, list, request, InternalTopic.GROUPS)
                .thenApply(parts -> ListGroupsResponse.newBuilder()
                        .addAllGroups(valueOrThrow(parts).stream()
                                .flatMap(part -> part.getGroupsList().stream())
                                .filter(group -> call.rights().seesGroup(group.getGroupId()))
                                .sorted(Comparator.comparing(GroupListing::getGroupId))
                                .toList())
                        .build());
    }

    private CompletableFuture<Outcome<PeerStanding>> heartbeatHere(PeerHeartbeat beat) {
        return core.groups()
                .heartbeat(beat.getGroupId(), GroupMessages.decode(beat))
                .thenApply(outcome -> outcome.map(GroupMessages::encode));
    }

    private CompletableFuture<Outcome<CommitOffsetsResponse>> commitHere(CommitOffsetsRequest request) {
        Membership committer = request.hasMember() ? GroupMessages.decode(request.getMember()) : Membership.NONE;
        Map<TopicPartition, OffsetCommit> offsets = GroupMessages.decode(request.getOffsetsList());
        TransactionalProducer producer = request.getTransaction();
        var writer = new Writer(producer.getTransactionalId(), TransactionMessages.decode(producer), true);
        var committed = request.hasTransaction()
                ? core.groups().commitInTransaction(request.getGroupId(), committer, writer, offsets)
                : core.groups().commit(request.getGroupId(), committer, offsets);
        return committed.thenApply(outcome ->
                outcome.flatMap(refused -> unlessRefused(refused, CommitOffsetsResponse.getDefaultInstance())));
    }

    private CompletableFuture<Outcome<FetchOffsetsResponse>> fetchOffsetsHere(FetchOffsetsRequest request) {
        var wanted = request.getPartitionsCount() == 0 ? null : distinct(request.getPartitionsList());
        return core.groups()
                .fetch(request.getGroupId(), Membership.NONE, wanted, request.getRequireStable())
                .thenApply(outcome -> outcome.flatMap(GroupErrands::offsetsReply));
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
