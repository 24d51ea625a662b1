package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.READ;

import com.google.protobuf.ByteString;
import io.millrace.core.groups.Groups;
import io.millrace.core.groups.JoinRequest;
import io.millrace.core.groups.Joined;
import io.millrace.core.groups.Membership;
import io.millrace.core.groups.SyncRequest;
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
import io.millrace.metadata.ErrorCode;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** The four calls of a classic group's members. */
final class ClassicGroupHandlers {
    private static final int FIRST_JOIN_WITH_REBALANCE_TIMEOUT = 1;
    private static final int FIRST_JOIN_THAT_TAKES_ID_FIRST = 4;
    private static final int FIRST_JOIN_WITH_NULL_PROTOCOL = 7;
    private static final int FIRST_JOIN_THAT_SKIPS_ASSIGNMENT = 9;
    private static final int FIRST_LEAVE_WITH_MANY_MEMBERS = 3;

    private final Groups groups;

    ClassicGroupHandlers(Groups groups) {
        this.groups = groups;
    }

    CompletableFuture<Reply> join(JoinGroupRequest request, Call call) {
        var protocols = new LinkedHashMap<String, ByteString>();
        request.protocols().forEach(each -> protocols.putIfAbsent(each.name(), ByteString.copyFrom(each.metadata())));
        var join = new JoinRequest(
                request.memberId(),
                request.groupInstanceId(),
                call.client(),
                request.sessionTimeoutMs(),
                call.version() < FIRST_JOIN_WITH_REBALANCE_TIMEOUT
                        ? request.sessionTimeoutMs()
                        : request.rebalanceTimeoutMs(),
                request.protocolType(),
                protocols,
                call.version() >= FIRST_JOIN_THAT_TAKES_ID_FIRST,
                call.version() >= FIRST_JOIN_THAT_SKIPS_ASSIGNMENT);
        return call.rights()
                .onGroup(READ, request.groupId())
                .then(() -> groups.join(request.groupId(), join))
                .thenApply(outcome -> {
                    if (!outcome.isOk()) {
                        return Reply.of(notJoined(outcome.error(), request.memberId(), call));
                    }
                    Joined joined = outcome.value();
                    return Reply.of(
                            joined.isAdmitted()
                                    ? joined(joined)
                                    : notJoined(ErrorCode.MEMBER_ID_REQUIRED, joined.memberId(), call));
                });
    }

    CompletableFuture<Reply> sync(SyncGroupRequest request, Call call) {
        var assignments = new HashMap<String, ByteString>();
        request.assignments().forEach(each -> assignments.put(each.memberId(), ByteString.copyFrom(each.assignment())));
        var member = new Membership(request.memberId(), request.groupInstanceId(), request.generationId());
        return call.rights()
                .onGroup(READ, request.groupId())
                .then(() -> groups.sync(
                        request.groupId(),
                        new SyncRequest(member, request.protocolType(), request.protocolName(), assignments)))
                .thenApply(outcome -> Reply.of(
                        outcome.isOk()
                                ? new SyncGroupResponse()
                                        .protocolType(outcome.value().protocolType())
                                        .protocolName(outcome.value().protocol())
                                        .assignment(outcome.value().assignment().toByteArray())
                                : new SyncGroupResponse().errorCode(Errors.code(outcome.error(), call))));
    }

    CompletableFuture<Reply> heartbeat(HeartbeatRequest request, Call call) {
        var member = new Membership(request.memberId(), request.groupInstanceId(), request.generationId());
        return call.rights()
                .onGroup(READ, request.groupId())
                .then(() -> groups.heartbeat(request.groupId(), member))
                .thenApply(outcome -> Reply.of(new HeartbeatResponse().errorCode(Errors.code(outcome.error(), call))));
    }

    CompletableFuture<Reply> leave(LeaveGroupRequest request, Call call) {
        boolean isSingle = call.version() < FIRST_LEAVE_WITH_MANY_MEMBERS;
        List<Membership> leavers = isSingle
                ? List.of(new Membership(request.memberId(), null, -1))
                : request.members().stream()
                        .map(each -> new Membership(each.memberId(), each.groupInstanceId(), -1))
                        .toList();
        return call.rights()
                .onGroup(READ, request.groupId())
                .then(() -> groups.leave(request.groupId(), leavers))
                .thenApply(outcome -> {
                    if (!outcome.isOk() || isSingle) {
                        ErrorCode error = outcome.isOk() ? outcome.value().get(0) : outcome.error();
                        return Reply.of(new LeaveGroupResponse().errorCode(error.kafkaCode()));
                    }
                    return Reply.of(new LeaveGroupResponse()
                            .members(IntStream.range(0, leavers.size())
                                    .mapToObj(i -> new MemberResponse()
                                            .memberId(leavers.get(i).memberId())
                                            .groupInstanceId(leavers.get(i).instanceId())
                                            .errorCode(outcome.value().get(i).kafkaCode()))
                                    .toList()));
                });
    }

    private static JoinGroupResponse joined(Joined joined) {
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

    private static JoinGroupResponse notJoined(ErrorCode error, String memberId, Call call) {
        return new JoinGroupResponse()
                .errorCode(error.kafkaCode())
                .memberId(memberId)
                .protocolName(call.version() >= FIRST_JOIN_WITH_NULL_PROTOCOL ? null : "");
    }
}
