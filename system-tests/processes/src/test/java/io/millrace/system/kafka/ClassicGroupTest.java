package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.versionsOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.util.List;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class ClassicGroupTest extends CoordinatorFixture {
    private static final int LONG_MS = 60_000;
    private static final int SHORT_MS = 500;

    @Test
    void aMemberJoinsSyncsAndLeavesInEveryVersion() throws IOException {
        for (int version : versionsOf(ApiKeys.JOIN_GROUP)) {
            var joined = wire.call(joinRequest(""), version, JoinGroupResponseData.class);
            if (version >= 4) {
                assertThat(joined.errorCode()).isEqualTo(Errors.MEMBER_ID_REQUIRED.code());
                joined = wire.call(joinRequest(joined.memberId()), version, JoinGroupResponseData.class);
            }
            assertThat(joined.leader()).isEqualTo(only(joined.members()).memberId());
            assertThat(wire.call(syncRequest(joined), Math.min(version, 5), SyncGroupResponseData.class)
                            .assignment())
                    .asString()
                    .isEqualTo(joined.memberId());
            assertThat(heartbeat(joined)).isEqualTo(Errors.NONE);
            assertThat(leave(joined)).isEqualTo(Errors.NONE);
            assertThat(heartbeat(joined)).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
        }
    }

    @Test
    void aNewMemberStartsAGenerationInWhichTheOldOneCannotCommit() throws IOException {
        var first = settle(joinRequest(""));
        RawKafkaConnection newcomer = startJoin(joinRequest(""));
        await().until(() -> heartbeat(first) == Errors.REBALANCE_IN_PROGRESS);
        assertThat(commit(first.memberId(), first.generationId(), 1)).isEqualTo(Errors.NONE);

        var leader = join(joinRequest(first.memberId()));
        var follower = newcomer.receive(JoinGroupResponseData.class);

        assertThat(leader.members()).hasSize(2);
        assertThat(follower.members()).isEmpty();
        assertThat(commit(first.memberId(), first.generationId(), 2)).isEqualTo(Errors.ILLEGAL_GENERATION);
        assertThat(commit(first.memberId(), leader.generationId(), 2)).isEqualTo(Errors.REBALANCE_IN_PROGRESS);
        assertThat(commit("", -1, 2)).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
        assertThat(committed()).isOne();
        newcomer.send(newcomer.frame(syncRequest(follower), 5));
        sync(leader);
        assertThat(newcomer.receive(SyncGroupResponseData.class).assignment())
                .asString()
                .isEqualTo(follower.memberId());
    }

    @Test
    void aSilentMemberIsRemovedWhenItsSessionEnds() throws IOException {
        var silent = settle(joinRequest("").setSessionTimeoutMs(SHORT_MS));

        var next = join(joinRequest(""));

        assertThat(only(next.members()).memberId()).isEqualTo(next.memberId());
        assertThat(heartbeat(silent)).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    }

    @Test
    void aMemberThatDoesNotRejoinInTimeIsLeftBehind() throws IOException {
        var slow = settle(joinRequest("").setRebalanceTimeoutMs(2 * SHORT_MS));

        var next = join(joinRequest("").setRebalanceTimeoutMs(SHORT_MS));

        assertThat(next.members()).hasSize(1);
        assertThat(heartbeat(slow)).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    }

    @Test
    void aLeaderThatNeverAssignsIsRemoved() throws IOException {
        var leader = join(joinRequest("").setRebalanceTimeoutMs(SHORT_MS));

        await().until(() -> heartbeat(leader) == Errors.UNKNOWN_MEMBER_ID);
    }

    @Test
    void aStaticMemberRejoinsWithoutARebalance() throws IOException {
        var old = wire.call(joinRequest("").setGroupInstanceId("a"), 9, JoinGroupResponseData.class);
        sync(old);

        var successor = wire.call(joinRequest("").setGroupInstanceId("a"), 9, JoinGroupResponseData.class);
        restart();

        assertThat(successor.generationId()).isEqualTo(old.generationId());
        assertThat(successor.skipAssignment()).isTrue();
        assertThat(sync(successor).assignment()).asString().isEqualTo(old.memberId());
        assertThat(heartbeat(heartbeatRequest(old).setGroupInstanceId("a"))).isEqualTo(Errors.FENCED_INSTANCE_ID);
        assertThat(heartbeat(heartbeatRequest(successor).setGroupInstanceId("a")))
                .isEqualTo(Errors.NONE);
    }

    @Test
    void badJoinsAreRefusedAndDisturbNobody() throws IOException {
        var member = settle(joinRequest(""));
        var foreign = joinRequest("");
        only(foreign.protocols()).setName("other");

        assertThat(errorOf(joinRequest("").setGroupId(""))).isEqualTo(Errors.INVALID_GROUP_ID);
        assertThat(errorOf(joinRequest("").setSessionTimeoutMs(99))).isEqualTo(Errors.INVALID_SESSION_TIMEOUT);
        assertThat(errorOf(joinRequest("nobody"))).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
        assertThat(errorOf(joinRequest("").setProtocolType("other"))).isEqualTo(Errors.INCONSISTENT_GROUP_PROTOCOL);
        assertThat(errorOf(foreign)).isEqualTo(Errors.INCONSISTENT_GROUP_PROTOCOL);
        for (int size = 1; size < MAX_GROUP_SIZE; size++) {
            assertThat(errorOf(joinRequest(""))).isEqualTo(Errors.MEMBER_ID_REQUIRED);
        }
        assertThat(errorOf(joinRequest(""))).isEqualTo(Errors.GROUP_MAX_SIZE_REACHED);
        var consumer = new ConsumerGroupHeartbeatRequestData()
                .setGroupId(name)
                .setMemberId("m")
                .setRebalanceTimeoutMs(LONG_MS)
                .setSubscribedTopicNames(List.of())
                .setTopicPartitions(List.of());
        assertThat(wire.call(consumer, 1, ConsumerGroupHeartbeatResponseData.class)
                        .errorCode())
                .isEqualTo(Errors.GROUP_ID_NOT_FOUND.code());
        assertThat(heartbeat(member)).isEqualTo(Errors.NONE);
    }

    private JoinGroupRequestData joinRequest(String memberId) {
        var request = new JoinGroupRequestData()
                .setGroupId(name)
                .setMemberId(memberId)
                .setSessionTimeoutMs(LONG_MS)
                .setRebalanceTimeoutMs(LONG_MS)
                .setProtocolType("custom");
        request.protocols().add(new JoinGroupRequestProtocol().setName("mine").setMetadata(new byte[] {1}));
        return request;
    }

    /** A leader assigns each member its own id. */
    private SyncGroupRequestData syncRequest(JoinGroupResponseData joined) {
        return new SyncGroupRequestData()
                .setGroupId(name)
                .setMemberId(joined.memberId())
                .setGenerationId(joined.generationId())
                .setAssignments(joined.members().stream()
                        .map(member -> new SyncGroupRequestAssignment()
                                .setMemberId(member.memberId())
                                .setAssignment(member.memberId().getBytes(UTF_8)))
                        .toList());
    }

    private HeartbeatRequestData heartbeatRequest(JoinGroupResponseData joined) {
        return new HeartbeatRequestData()
                .setGroupId(name)
                .setMemberId(joined.memberId())
                .setGenerationId(joined.generationId());
    }

    /** Version 3 is the last that admits a member without MEMBER_ID_REQUIRED (KIP-394). */
    private RawKafkaConnection startJoin(JoinGroupRequestData request) throws IOException {
        RawKafkaConnection own = connect();
        own.send(own.frame(request, 3));
        return own;
    }

    private JoinGroupResponseData join(JoinGroupRequestData request) throws IOException {
        return startJoin(request).receive(JoinGroupResponseData.class);
    }

    private JoinGroupResponseData settle(JoinGroupRequestData request) throws IOException {
        var joined = join(request);
        sync(joined);
        return joined;
    }

    private SyncGroupResponseData sync(JoinGroupResponseData joined) throws IOException {
        return wire.call(syncRequest(joined), 5, SyncGroupResponseData.class);
    }

    private Errors errorOf(JoinGroupRequestData request) throws IOException {
        return Errors.forCode(wire.call(request, 9, JoinGroupResponseData.class).errorCode());
    }

    private Errors heartbeat(JoinGroupResponseData joined) throws IOException {
        return heartbeat(heartbeatRequest(joined));
    }

    private Errors heartbeat(HeartbeatRequestData request) throws IOException {
        return Errors.forCode(wire.call(request, 4, HeartbeatResponseData.class).errorCode());
    }

    private Errors leave(JoinGroupResponseData joined) throws IOException {
        var request = new LeaveGroupRequestData().setGroupId(name).setMemberId(joined.memberId());
        return Errors.forCode(
                wire.call(request, 2, LeaveGroupResponseData.class).errorCode());
    }
}
