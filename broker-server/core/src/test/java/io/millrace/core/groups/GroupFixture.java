package io.millrace.core.groups;

import static io.millrace.core.settings.NodeConfigTest.configWith;

import com.google.protobuf.ByteString;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.InMemoryCoordinatorLog;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.coordinator.Response;
import io.millrace.core.groups.classic.ClassicGroups;
import io.millrace.core.groups.classic.ConsumerProtocol;
import io.millrace.core.groups.classic.JoinRequest;
import io.millrace.core.groups.classic.JoinResult;
import io.millrace.core.groups.classic.SyncRequest;
import io.millrace.core.groups.classic.SyncResult;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.GroupDescription;
import io.millrace.core.groups.common.GroupState;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerGroups;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One group coordinator partition without a broker, with a topic "t" of four partitions, and requests for a group "g". */
final class GroupFixture {
    static final String GROUP = "g";
    static final int SESSION_MS = 45_000;
    static final int REBALANCE_MS = 20_000;

    /** More than a timer can be late. */
    static final int SLACK_MS = 100;

    private static final NodeConfig CONFIG =
            configWith("group.initial.rebalance.delay.ms=0", "offsets.retention.minutes=60");

    private final GroupTypes types;
    final List<PartitionId> partitions;
    InMemoryCoordinatorLog log;
    GroupCoordinatorState state;
    private int clients;

    GroupFixture() {
        this(new InMemoryCoordinatorLog(), GroupTypes.REGISTERED);
    }

    GroupFixture(InMemoryCoordinatorLog log, GroupTypes types) {
        this.log = log;
        this.types = types;
        this.partitions = log.growTopic("t", 4);
        failOver();
    }

    void failOver() {
        log = log.failOver();
        state = log.load(new GroupCoordinatorState(log, CONFIG, types, (writer, callback) -> callback.accept(Done.OK)));
    }

    GroupDescription describe() {
        return state.describe(GROUP).value();
    }

    GroupState groupState() {
        return describe().summary().state();
    }

    Response<JoinResult> join(String memberId) {
        return join(memberId, null, false, "range");
    }

    /** Subscribes to "t". Member ids start with the client id, so a counter in that keeps their order the same in each run. */
    Response<JoinResult> join(String memberId, String instanceId, boolean requiresKnownMemberId, String protocol) {
        var subscription = ByteString.copyFrom(
                new RecordFields().int16(0).int32(1).text("t").int32(-1).toArray());
        var request = new JoinRequest(
                memberId,
                instanceId,
                new ClientInfo("c" + clients++, "h"),
                SESSION_MS,
                REBALANCE_MS,
                "consumer",
                Map.of(protocol, subscription),
                requiresKnownMemberId,
                true);
        return Response.to(response -> ClassicGroups.join(state.groups(), GROUP, request, response));
    }

    Response<SyncResult> sync(MemberIdentity member, Map<String, Set<PartitionId>> assignments) {
        var bytes = new HashMap<String, ByteString>();
        assignments.forEach((id, assigned) -> bytes.put(id, ConsumerProtocol.assignment(assigned, log.image())));
        return Response.to(response ->
                ClassicGroups.sync(state.groups(), GROUP, new SyncRequest(member, null, null, bytes), response));
    }

    /** Starts a stable classic group whose one member has all partitions. */
    MemberIdentity startClassicGroup(String instanceId) {
        JoinResult joined = join("", instanceId, false, "range").value();
        var member = new MemberIdentity(joined.memberId(), instanceId, joined.generation());
        sync(member, Map.of(member.memberId(), Set.copyOf(partitions))).value();
        return member;
    }

    ErrorCode classicHeartbeat(MemberIdentity member) {
        return ClassicGroups.heartbeat(state.groups(), GROUP, member).error();
    }

    Outcome<HeartbeatResult> heartbeat(String memberId, int epoch, Collection<PartitionId> owned) {
        return heartbeat(new MemberIdentity(memberId, null, epoch), owned);
    }

    /** A full request that subscribes to "t". */
    Outcome<HeartbeatResult> heartbeat(MemberIdentity member, Collection<PartitionId> owned) {
        return heartbeat(new ConsumerHeartbeat(
                member,
                new ClientInfo("c", "h"),
                null,
                REBALANCE_MS,
                Set.of("t"),
                null,
                null,
                Set.copyOf(owned),
                null));
    }

    Outcome<HeartbeatResult> heartbeat(ConsumerHeartbeat heartbeat) {
        return heartbeat.check(CONFIG).flatMap(valid -> ConsumerGroups.heartbeat(state.groups(), GROUP, heartbeat));
    }

    ErrorCode commit(MemberIdentity member, int partition, long offset) {
        return state.offsets()
                .commit(
                        GROUP,
                        member,
                        ProducerIdentity.NONE,
                        Map.of(new TopicPartition("t", partition), new OffsetCommit(offset, -1, "")))
                .error();
    }

    static MemberIdentity identity(JoinResult joined) {
        return new MemberIdentity(joined.memberId(), null, joined.generation());
    }
}
