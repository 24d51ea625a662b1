package io.millrace.core.queue;

import static io.millrace.core.peer.PeerMessages.decode;
import static io.millrace.core.peer.PeerMessages.encode;

import com.google.protobuf.Message;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.call.RefusedException;
import io.millrace.core.groups.ShareGroupCoordinator;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.share.ShareHeartbeat;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.peer.proto.PeerHeartbeat;
import io.millrace.core.peer.proto.PeerStanding;
import io.millrace.core.queue.proto.PeerDeleteQueueOffsets;
import io.millrace.core.queue.proto.PeerListQueueOffsets;
import io.millrace.core.queue.proto.PeerListRedrivePositions;
import io.millrace.core.queue.proto.PeerQueueDone;
import io.millrace.core.queue.proto.PeerQueueHeartbeat;
import io.millrace.core.queue.proto.PeerQueueOffsets;
import io.millrace.core.queue.proto.PeerQueuePosition;
import io.millrace.core.queue.proto.PeerRedrivePositions;
import io.millrace.core.queue.proto.PeerResetQueue;
import io.millrace.core.queue.proto.PeerSetRedrivePosition;
import io.millrace.core.routing.RequestRouter;
import io.millrace.core.routing.v1.HeartbeatMessages;
import io.millrace.metadata.image.PartitionId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** The requests that a share group's coordinator answers for other brokers. It checks no ACLs. */
public final class QueueCoordinatorRpcs {
    static final PeerRpc<PeerQueueHeartbeat, PeerStanding> HEARTBEAT =
            new PeerRpc<>(PeerQueueHeartbeat.getDefaultInstance(), PeerStanding.getDefaultInstance());
    static final PeerRpc<PeerListQueueOffsets, PeerQueueOffsets> OFFSETS =
            new PeerRpc<>(PeerListQueueOffsets.getDefaultInstance(), PeerQueueOffsets.getDefaultInstance());
    static final PeerRpc<PeerResetQueue, PeerQueueDone> RESET =
            new PeerRpc<>(PeerResetQueue.getDefaultInstance(), PeerQueueDone.getDefaultInstance());
    static final PeerRpc<PeerDeleteQueueOffsets, PeerQueueDone> DELETE =
            new PeerRpc<>(PeerDeleteQueueOffsets.getDefaultInstance(), PeerQueueDone.getDefaultInstance());
    static final PeerRpc<PeerListRedrivePositions, PeerRedrivePositions> REDRIVE_POSITIONS =
            new PeerRpc<>(PeerListRedrivePositions.getDefaultInstance(), PeerRedrivePositions.getDefaultInstance());
    static final PeerRpc<PeerSetRedrivePosition, PeerQueueDone> SET_REDRIVE_POSITION =
            new PeerRpc<>(PeerSetRedrivePosition.getDefaultInstance(), PeerQueueDone.getDefaultInstance());

    private final ShareGroupCoordinator groups;
    private final RequestRouter router;

    public QueueCoordinatorRpcs(ShareGroupCoordinator groups, RequestRouter router) {
        this.groups = groups;
        this.router = router;
        router.register(HEARTBEAT, request -> heartbeatHere(request.getHeartbeat()));
        router.register(OFFSETS, this::offsetsHere);
        router.register(
                RESET,
                request -> done(groups.resetOffsets(request.getGroupId(), byPartition(request.getOffsetsList()))));
        router.register(DELETE, this::deleteHere);
        router.register(REDRIVE_POSITIONS, this::redrivePositionsHere);
        router.register(
                SET_REDRIVE_POSITION,
                request -> done(groups.setRedrivePosition(
                        request.getGroupId(),
                        decode(request.getPosition().getPartition()),
                        request.getPosition().getOffset())));
    }

    <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> call(
            CallScope call, PeerRpc<Q, R> rpc, Q request, String groupId, Deadline deadline) {
        return router.call(call, rpc, request, () -> groups.findCoordinator(groupId), deadline);
    }

    /** Fails with a RefusedException. */
    <Q extends Message, R extends Message> CompletableFuture<R> demand(
            CallScope call, PeerRpc<Q, R> rpc, Q request, String groupId) {
        return call(call, rpc, request, groupId, call.deadline()).thenApply(RefusedException::valueOrThrow);
    }

    static PeerQueuePosition position(PartitionId partition, long offset) {
        return PeerQueuePosition.newBuilder()
                .setPartition(encode(partition))
                .setOffset(offset)
                .build();
    }

    static Map<PartitionId, Long> byPartition(List<PeerQueuePosition> positions) {
        var offsets = new LinkedHashMap<PartitionId, Long>();
        positions.forEach(each -> offsets.put(decode(each.getPartition()), each.getOffset()));
        return offsets;
    }

    static <T> CompletableFuture<Outcome<PeerQueueDone>> done(CompletableFuture<Outcome<T>> result) {
        return result.thenApply(outcome -> outcome.map(done -> PeerQueueDone.getDefaultInstance()));
    }

    private CompletableFuture<Outcome<PeerStanding>> heartbeatHere(PeerHeartbeat request) {
        var heartbeat = new ShareHeartbeat(
                request.getMemberId(),
                request.getEpoch(),
                new ClientInfo(request.getClientId(), request.getClientHost()),
                /* rack= */ null,
                Set.copyOf(request.getTopicsList()));
        return groups.heartbeat(request.getGroupId(), heartbeat)
                .thenApply(outcome -> outcome.map(HeartbeatMessages::standing));
    }

    private CompletableFuture<Outcome<PeerQueueOffsets>> offsetsHere(PeerListQueueOffsets request) {
        return groups.offsets(request.getGroupId())
                .thenApply(outcome -> outcome.map(offsets -> {
                    var response = PeerQueueOffsets.newBuilder();
                    offsets.forEach(each -> response.addOffsetsBuilder()
                            .setPartition(encode(each.partition()))
                            .setStartOffset(each.startOffset())
                            .setFinishedCount(each.finishedCount())
                            .setLeaderEpoch(each.leaderEpoch()));
                    return response.build();
                }));
    }

    private CompletableFuture<Outcome<PeerQueueDone>> deleteHere(PeerDeleteQueueOffsets request) {
        Set<UUID> topicIds =
                request.getTopicIdsList().stream().map(Uuids::parse).collect(Collectors.toSet());
        return done(groups.deleteOffsets(request.getGroupId(), topicIds));
    }

    private CompletableFuture<Outcome<PeerRedrivePositions>> redrivePositionsHere(PeerListRedrivePositions request) {
        return groups.redrivePositions(request.getGroupId())
                .thenApply(outcome -> outcome.map(positions -> {
                    var response = PeerRedrivePositions.newBuilder();
                    positions.forEach((partition, offset) -> response.addPositions(position(partition, offset)));
                    return response.build();
                }));
    }
}
