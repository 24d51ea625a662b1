package io.millrace.core.routing.v1;

import static io.millrace.core.call.RefusedException.demand;
import static io.millrace.core.call.RefusedException.require;
import static io.millrace.core.call.RefusedException.valueOrThrow;

import com.google.protobuf.Message;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.audit.DataAudit;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.peer.proto.PeerHeartbeat;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.TopicAction;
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
import io.millrace.v1.GroupOffset;
import io.millrace.v1.HeartbeatRequest;
import io.millrace.v1.HeartbeatResponse;
import io.millrace.v1.ListGroupsRequest;
import io.millrace.v1.ListGroupsResponse;
import io.millrace.v1.PartitionName;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/** Checks a client's calls on groups and their offsets, and runs them at the group's coordinator. */
public final class RoutedGroups {
    private final MetadataCache metadata;
    private final GroupRpcs rpcs;

    public RoutedGroups(MetadataCache metadata, GroupRpcs rpcs) {
        this.metadata = metadata;
        this.rpcs = rpcs;
    }

    public CompletableFuture<HeartbeatResponse> heartbeat(CallContext call, HeartbeatRequest request) {
        PeerHeartbeat heartbeat = HeartbeatMessages.forCoordinator(request, call.permissions());
        demand(call.permissions().toJoin(request.getGroupId(), request.getTopicsList()));
        return atCoordinator(call, Permissions::toUseGroup, GroupRpcs.HEARTBEAT, heartbeat, request.getGroupId())
                .thenApply(result -> HeartbeatMessages.response(result, metadata.image()));
    }

    public CompletableFuture<CommitOffsetsResponse> commitOffsets(CallContext call, CommitOffsetsRequest request) {
        RequestFields.offsets(request.getOffsetsList());
        if (request.hasTransaction()) {
            RequestFields.producer(request.getTransaction());
            demand(call.permissions().toWriteIn(request.getTransaction().getTransactionalId()));
        }
        List<String> topics =
                request.getOffsetsList().stream().map(GroupOffset::getTopic).toList();
        demand(call.permissions().toCommit(request.getGroupId(), topics));
        CompletableFuture<CommitOffsetsResponse> response =
                atCoordinator(call, Permissions::toUseGroup, GroupRpcs.COMMIT, request, request.getGroupId());
        if (!request.getMember().getMemberId().isEmpty() || request.hasTransaction()) {
            return response;
        }
        AuditEvent event = DataAudit.alterOffsets(call.permissions().source(), request.getGroupId())
                .with(line -> line.add("count", request.getOffsetsCount())
                        .addList(
                                "partitions",
                                request.getOffsetsList(),
                                (each, item) -> item.add("partition", each.getTopic() + "-" + each.getPartition())
                                        .add("offset", each.getOffset())));
        return AuditedCalls.record(event, response);
    }

    public CompletableFuture<FetchOffsetsResponse> fetchOffsets(CallContext call, FetchOffsetsRequest request) {
        demand(call.permissions().onTopics(TopicAction.DESCRIBE, topicsOf(request.getPartitionsList())));
        return atCoordinator(call, Permissions::toDescribeGroup, GroupRpcs.FETCH_OFFSETS, request, request.getGroupId())
                .thenApply(response -> Redactions.offsets(response, call.permissions()));
    }

    public CompletableFuture<DeleteOffsetsResponse> deleteOffsets(CallContext call, DeleteOffsetsRequest request) {
        require(request.getPartitionsCount() > 0, "Name at least one partition");
        demand(call.permissions().onTopics(TopicAction.CHANGE_OFFSETS, topicsOf(request.getPartitionsList())));
        AuditEvent event = DataAudit.deleteOffsets(call.permissions().source(), request.getGroupId())
                .with(line -> line.add("count", request.getPartitionsCount())
                        .addList(
                                "partitions",
                                request.getPartitionsList(),
                                (each, item) -> item.add("partition", each.getTopic() + "-" + each.getPartition())));
        return AuditedCalls.record(
                event,
                atCoordinator(
                        call, Permissions::toDeleteGroup, GroupRpcs.DELETE_OFFSETS, request, request.getGroupId()));
    }

    public CompletableFuture<ListGroupsResponse> list(CallContext call, ListGroupsRequest request) {
        return rpcs.list(call, request)
                .thenApply(parts -> ListGroupsResponse.newBuilder()
                        .addAllGroups(valueOrThrow(parts).stream()
                                .flatMap(part -> part.getGroupsList().stream())
                                .filter(group -> call.permissions().seesGroup(group.getGroupId()))
                                .sorted(Comparator.comparing(GroupListing::getGroupId))
                                .toList())
                        .build());
    }

    public CompletableFuture<DescribeGroupResponse> describe(CallContext call, DescribeGroupRequest request) {
        return atCoordinator(
                        call, Permissions::toDescribeGroup, GroupRpcs.DESCRIBE_GROUP, request, request.getGroupId())
                .thenApply(response -> Redactions.group(response, call.permissions()));
    }

    public CompletableFuture<DeleteGroupResponse> delete(CallContext call, DeleteGroupRequest request) {
        return AuditedCalls.record(
                DataAudit.deleteGroup(call.permissions().source(), request.getGroupId()),
                atCoordinator(call, Permissions::toDeleteGroup, GroupRpcs.DELETE_GROUP, request, request.getGroupId()));
    }

    private static List<String> topicsOf(List<PartitionName> partitions) {
        return partitions.stream().map(PartitionName::getTopic).toList();
    }

    private <Q extends Message, R extends Message> CompletableFuture<R> atCoordinator(
            CallContext call,
            BiFunction<Permissions, String, Outcome<Done>> rule,
            PeerRpc<Q, R> rpc,
            Q request,
            String groupId) {
        RequestFields.groupId(groupId);
        demand(rule.apply(call.permissions(), groupId));
        return rpcs.call(call, rpc, request, groupId, call.deadline()).thenApply(RefusedException::valueOrThrow);
    }
}
