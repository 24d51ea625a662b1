package io.millrace.kafka.apis.groups;

import com.google.protobuf.ByteString;
import io.millrace.common.ErrorCode;
import io.millrace.core.authorized.AuthorizedGroups;
import io.millrace.core.groups.classic.JoinRequest;
import io.millrace.core.groups.classic.JoinResult;
import io.millrace.core.groups.classic.SyncRequest;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.HeartbeatRequest;
import io.millrace.kafka.messages.HeartbeatResponse;
import io.millrace.kafka.messages.JoinGroupRequest;
import io.millrace.kafka.messages.JoinGroupResponse;
import io.millrace.kafka.messages.JoinGroupResponse.JoinGroupResponseMember;
import io.millrace.kafka.messages.LeaveGroupRequest;
import io.millrace.kafka.messages.LeaveGroupResponse;
import io.millrace.kafka.messages.LeaveGroupResponse.MemberResponse;
import io.millrace.kafka.messages.SyncGroupRequest;
import io.millrace.kafka.messages.SyncGroupResponse;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** JoinGroup, SyncGroup, Heartbeat and LeaveGroup: the classic group protocol. */
public final class ClassicGroupHandlers {
    private static final int FIRST_JOIN_WITH_REBALANCE_TIMEOUT = 1;
    private static final int FIRST_JOIN_THAT_TAKES_ID_FIRST = 4;
    private static final int FIRST_JOIN_WITH_NULL_PROTOCOL = 7;
    private static final int FIRST_JOIN_THAT_SKIPS_ASSIGNMENT = 9;
    private static final int FIRST_LEAVE_WITH_MANY_MEMBERS = 3;

    private final AuthorizedGroups groups;

    public ClassicGroupHandlers(AuthorizedGroups groups) {
        this.groups = groups;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.JOIN_GROUP, JoinGroupRequest::read, this::join);
        table.serve(ApiKey.SYNC_GROUP, SyncGroupRequest::read, this::sync);
        table.serve(ApiKey.HEARTBEAT, HeartbeatRequest::read, this::heartbeat);
        table.serve(ApiKey.LEAVE_GROUP, LeaveGroupRequest::read, this::leave);
    }

    private CompletableFuture<KafkaResponse> join(JoinGroupRequest request, RequestContext context) {
        context.allowWait(Long.MAX_VALUE); // The other members decide how long it takes.

        var protocols = new LinkedHashMap<String, ByteString>();
        request.protocols().forEach(each -> protocols.putIfAbsent(each.name(), ByteString.copyFrom(each.metadata())));
        var join = new JoinRequest(
                request.memberId(),
                request.groupInstanceId(),
                context.client(),
                request.sessionTimeoutMs(),
                context.version() < FIRST_JOIN_WITH_REBALANCE_TIMEOUT
                        ? request.sessionTimeoutMs()
                        : request.rebalanceTimeoutMs(),
                request.protocolType(),
                protocols,
                context.version() >= FIRST_JOIN_THAT_TAKES_ID_FIRST,
                context.version() >= FIRST_JOIN_THAT_SKIPS_ASSIGNMENT);
        return groups.join(context.permissions(), request.groupId(), join).thenApply(outcome -> {
            if (!outcome.isOk()) {
                return KafkaResponse.of(notJoined(outcome.error(), request.memberId(), context));
            }
            JoinResult joined = outcome.value();
            return KafkaResponse.of(
                    joined.isAdmitted()
                            ? joined(joined)
                            : notJoined(ErrorCode.MEMBER_ID_REQUIRED, joined.memberId(), context));
        });
    }

    private CompletableFuture<KafkaResponse> sync(SyncGroupRequest request, RequestContext context) {
        context.allowWait(Long.MAX_VALUE); // The other members decide how long it takes.

        var assignments = new HashMap<String, ByteString>();
        request.assignments().forEach(each -> assignments.put(each.memberId(), ByteString.copyFrom(each.assignment())));
        var member = new MemberIdentity(request.memberId(), request.groupInstanceId(), request.generationId());
        return groups.sync(
                        context.permissions(),
                        request.groupId(),
                        new SyncRequest(member, request.protocolType(), request.protocolName(), assignments))
                .thenApply(outcome -> KafkaResponse.of(
                        outcome.isOk()
                                ? new SyncGroupResponse()
                                        .protocolType(outcome.value().protocolType())
                                        .protocolName(outcome.value().protocol())
                                        .assignment(outcome.value().assignment().toByteArray())
                                : new SyncGroupResponse().errorCode(KafkaErrors.code(outcome.error(), context))));
    }

    private CompletableFuture<KafkaResponse> heartbeat(HeartbeatRequest request, RequestContext context) {
        var member = new MemberIdentity(request.memberId(), request.groupInstanceId(), request.generationId());
        return groups.heartbeat(context.permissions(), request.groupId(), member)
                .thenApply(outcome -> KafkaResponse.of(
                        new HeartbeatResponse().errorCode(KafkaErrors.code(outcome.error(), context))));
    }

    private CompletableFuture<KafkaResponse> leave(LeaveGroupRequest request, RequestContext context) {
        boolean isSingle = context.version() < FIRST_LEAVE_WITH_MANY_MEMBERS;
        List<MemberIdentity> leavers = isSingle
                ? List.of(new MemberIdentity(request.memberId(), null, -1))
                : request.members().stream()
                        .map(each -> new MemberIdentity(each.memberId(), each.groupInstanceId(), -1))
                        .toList();
        return groups.leave(context.permissions(), request.groupId(), leavers).thenApply(outcome -> {
            if (!outcome.isOk() || isSingle) {
                ErrorCode error = outcome.isOk() ? outcome.value().get(0) : outcome.error();
                return KafkaResponse.of(new LeaveGroupResponse().errorCode(error.kafkaCode()));
            }
            return KafkaResponse.of(new LeaveGroupResponse()
                    .members(IntStream.range(0, leavers.size())
                            .mapToObj(i -> new MemberResponse()
                                    .memberId(leavers.get(i).memberId())
                                    .groupInstanceId(leavers.get(i).instanceId())
                                    .errorCode(outcome.value().get(i).kafkaCode()))
                            .toList()));
        });
    }

    private static JoinGroupResponse joined(JoinResult joined) {
        return new JoinGroupResponse()
                .generationId(joined.generation())
                .protocolType(joined.protocolType())
                .protocolName(joined.protocol())
                .leader(joined.leaderId())
                .skipAssignment(joined.skipAssignment())
                .memberId(joined.memberId())
                .members(joined.members().stream()
                        .map(member -> new JoinGroupResponseMember()
                                .memberId(member.memberId())
                                .groupInstanceId(member.instanceId())
                                .metadata(member.metadata().toByteArray()))
                        .toList());
    }

    private static JoinGroupResponse notJoined(ErrorCode error, String memberId, RequestContext context) {
        return new JoinGroupResponse()
                .errorCode(error.kafkaCode())
                .memberId(memberId)
                .protocolName(context.version() >= FIRST_JOIN_WITH_NULL_PROTOCOL ? null : "");
    }
}
