package io.millrace.core.consume;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.consume.OwnedPartition.Stage;
import io.millrace.core.peer.proto.PeerHeartbeat;
import io.millrace.core.routing.v1.GroupRpcs;
import io.millrace.core.routing.v1.HeartbeatMessages;
import io.millrace.core.routing.v1.PartitionMessages;
import io.millrace.core.routing.v1.RequestFields;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.CommitOffsetsRequest;
import io.millrace.v1.CommitOffsetsResponse;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.ConsumeResponse;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.PartitionName;
import io.millrace.v1.PartitionNames;
import io.millrace.v1.PartitionOffset;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The group member behind a Consume call: its partitions, and which of them its client has been sent. */
final class ServerSideConsumer implements ConsumerHeartbeater.Listener {
    private static final int LOOK_UP_PAUSE_MS = 100;

    private final ConsumeContext context;
    private final CallContext call;
    private final String groupId;
    private final boolean wantsRecords;
    private final ConsumerHeartbeater heartbeats;
    private final StartOffsetResolver starts;
    private final RecordDelivery delivery;
    private final Map<PartitionId, OwnedPartition> partitions = new LinkedHashMap<>();
    private boolean isLookingUp;
    private boolean knowsItHasJoined;

    ServerSideConsumer(ConsumeContext context, ConsumeRequest.Join join) {
        this.context = context;
        this.call = context.call();
        this.groupId = join.getGroupId();
        this.wantsRecords = !join.getAssignmentsOnly();
        this.starts = new StartOffsetResolver(context, join);
        this.delivery = new RecordDelivery(
                context,
                RequestFields.readLimits(join.getMaxBytes(), join.getIsolation(), join.getRack()),
                this::reset);
        this.heartbeats = new ConsumerHeartbeater(
                call,
                heartbeatOf(context, join),
                (scope, heartbeat, deadline) ->
                        context.groups().call(scope, GroupRpcs.HEARTBEAT, heartbeat, join.getGroupId(), deadline),
                this);
    }

    private static PeerHeartbeat heartbeatOf(ConsumeContext context, ConsumeRequest.Join join) {
        return HeartbeatMessages.from(context.call().permissions())
                .setGroupId(join.getGroupId())
                .setMemberId(
                        join.getMemberId().isEmpty() ? context.newIds().get().toString() : join.getMemberId())
                .setInstanceId(join.getInstanceId())
                .setClientId(join.getClientId())
                .setRebalanceTimeoutMs(RequestFields.rebalanceTimeoutMs(join.getRebalanceTimeoutMs()))
                .addAllTopics(join.getTopicsList())
                .setPattern(join.getPattern())
                .setAssignor(join.getAssignor())
                .build();
    }

    CompletableFuture<Done> join() {
        call.onEnd(this::leave);
        return heartbeats.join();
    }

    CompletableFuture<Done> leave() {
        dropAll();
        return heartbeats.leave();
    }

    void onRoom() {
        delivery.proceed();
    }

    /** Refuses partitions that the member has lost: the client may have sent the commit before it learnt of the loss. */
    CompletableFuture<Outcome<CommitOffsetsResponse>> commit(List<GroupOffset> offsets) {
        Set<TopicPartition> held = announced().collect(Collectors.toSet());
        for (GroupOffset offset : offsets) {
            TopicPartition name = PartitionMessages.decode(offset);
            if (!held.contains(name)) {
                return completedFuture(
                        Outcome.refused(ErrorCode.STALE_MEMBER_EPOCH, "The member does not have " + name));
            }
        }
        Outcome<Done> allowed = call.permissions()
                .toCommit(groupId, offsets.stream().map(GroupOffset::getTopic).toList());
        if (!allowed.isOk()) {
            return completedFuture(allowed.refusal());
        }
        var request = CommitOffsetsRequest.newBuilder()
                .setGroupId(groupId)
                .setMember(heartbeats.member())
                .addAllOffsets(offsets)
                .build();
        GroupRpcs groups = context.groups();
        return groups.call(call, GroupRpcs.COMMIT, request, groupId, call.after(CallScope.DEFAULT_TIMEOUT_MS));
    }

    void release(List<PartitionName> released) {
        Set<TopicPartition> names =
                released.stream().map(PartitionMessages::decode).collect(Collectors.toSet());
        if (partitions.values().removeIf(each -> each.stage == Stage.REVOKED && names.contains(each.name))) {
            heartbeats.heartbeatNow();
        }
    }

    @Override
    public Collection<PartitionId> owned() {
        return partitions.keySet();
    }

    @Override
    public void onAssignment(Set<PartitionId> assignment) {
        revokeAllBut(assignment);
        ClusterImage image = context.metadata().image();
        for (PartitionId id : assignment) {
            // A topic that is not in this broker's metadata yet is picked up after a later heartbeat.
            Topic topic = image.topic(id.topicId());
            if (topic != null) {
                partitions.computeIfAbsent(id, absent -> new OwnedPartition(id, topic.name()));
            }
        }
        if (partitions.isEmpty() && !knowsItHasJoined) {
            announce(List.of());
        }
        lookUpOffsets();
    }

    @Override
    public void onFenced() {
        List<PartitionName> lost = PartitionMessages.sorted(announced());
        dropAll();
        knowsItHasJoined = false;
        if (!lost.isEmpty()) {
            context.responses()
                    .send(ConsumeResponse.newBuilder()
                            .setLost(PartitionNames.newBuilder().addAllPartitions(lost))
                            .build());
        }
    }

    private void revokeAllBut(Set<PartitionId> kept) {
        // The client need not release partitions that it was never sent.
        if (partitions.values().removeIf(each -> each.stage == Stage.STARTING && !kept.contains(each.id))) {
            heartbeats.heartbeatNow();
        }
        List<OwnedPartition> revoked = partitions.values().stream()
                .filter(each -> each.stage != Stage.REVOKED && !kept.contains(each.id))
                .toList();
        for (OwnedPartition owned : revoked) {
            owned.stage = Stage.REVOKED;
            delivery.stop(owned);
        }
        if (!revoked.isEmpty()) {
            List<PartitionName> names =
                    PartitionMessages.sorted(revoked.stream().map(each -> each.name));
            context.responses()
                    .send(ConsumeResponse.newBuilder()
                            .setRevoked(PartitionNames.newBuilder().addAllPartitions(names))
                            .build());
            delivery.proceed();
        }
    }

    private void reset(PartitionId partition) {
        requireNonNull(partitions.get(partition)).stage = Stage.RESETTING;
        lookUpOffsets();
    }

    private void lookUpOffsets() {
        List<OwnedPartition> waiting =
                partitions.values().stream().filter(OwnedPartition::needsOffset).toList();
        if (isLookingUp || waiting.isEmpty()) {
            return;
        }
        isLookingUp = true;
        call.follow(starts.find(waiting), found -> {
            begin(found);
            call.loop().schedule(found.size() < waiting.size() ? LOOK_UP_PAUSE_MS : 0, () -> {
                isLookingUp = false;
                lookUpOffsets();
            });
        });
    }

    private void begin(Map<OwnedPartition, Long> offsets) {
        var gained = new TreeMap<TopicPartition, PartitionOffset>();
        offsets.forEach((owned, offset) -> {
            if (!owned.equals(partitions.get(owned.id)) || !owned.needsOffset()) {
                return;
            }
            var start = PartitionOffset.newBuilder()
                    .setTopic(owned.name.topic())
                    .setPartition(owned.name.partition())
                    .setOffset(offset)
                    .build();
            if (owned.stage == Stage.STARTING) {
                gained.put(owned.name, start);
            } else {
                context.responses()
                        .send(ConsumeResponse.newBuilder().setReset(start).build());
            }
            owned.stage = Stage.READING;
            if (wantsRecords) {
                delivery.start(owned, offset);
            }
        });
        if (!gained.isEmpty()) {
            announce(gained.values());
        }
        delivery.proceed();
    }

    private void announce(Collection<PartitionOffset> gained) {
        knowsItHasJoined = true;
        context.responses()
                .send(ConsumeResponse.newBuilder()
                        .setAssigned(ConsumeResponse.Assigned.newBuilder()
                                .setMember(heartbeats.member())
                                .addAllPartitions(gained))
                        .build());
    }

    private Stream<TopicPartition> announced() {
        return partitions.values().stream()
                .filter(each -> each.stage != Stage.STARTING)
                .map(each -> each.name);
    }

    private void dropAll() {
        partitions.values().forEach(delivery::stop);
        partitions.clear();
    }
}
