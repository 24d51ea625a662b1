package io.millrace.core.share;

import com.google.protobuf.Message;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.groups.ShareGroupCoordinator;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.proto.LoadShareState;
import io.millrace.core.proto.LoadedShareState;
import io.millrace.core.proto.ShareStateWritten;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.core.proto.WriteShareState;
import io.millrace.core.routing.RequestRouter;
import java.util.concurrent.CompletableFuture;

/** Loads and writes share-partitions' states at their groups' coordinators, and serves the same for other brokers. */
public final class ShareStateClient {
    private static final PeerRpc<LoadShareState, LoadedShareState> LOAD =
            new PeerRpc<>(LoadShareState.getDefaultInstance(), LoadedShareState.getDefaultInstance());
    private static final PeerRpc<WriteShareState, ShareStateWritten> WRITE =
            new PeerRpc<>(WriteShareState.getDefaultInstance(), ShareStateWritten.getDefaultInstance());

    /** Outlasts a coordinator's failover, and is below the clients' request time-out. */
    private static final int TIMEOUT_MS = 20_000;

    private final ShareGroupCoordinator groups;
    private final RequestRouter router;
    private final PeerNetwork peers;

    public ShareStateClient(ShareGroupCoordinator groups, RequestRouter router, PeerNetwork peers) {
        this.groups = groups;
        this.router = router;
        this.peers = peers;
        router.register(
                LOAD,
                load -> groups.load(
                        load.getGroupId(), PeerMessages.decode(load.getPartition()), load.getLeaderEpoch()));
        router.register(
                WRITE,
                write -> groups.write(write.getGroupId(), PeerMessages.decode(write.getPartition()), write.getState())
                        .thenApply(outcome -> outcome.map(done -> ShareStateWritten.getDefaultInstance())));
    }

    CompletableFuture<Outcome<LoadedShareState>> load(LedPartition partition) {
        var load = LoadShareState.newBuilder()
                .setGroupId(partition.groupId())
                .setPartition(PeerMessages.encode(partition.id()))
                .setLeaderEpoch(partition.leader().leaderEpoch());
        return call(partition, LOAD, load.build());
    }

    CompletableFuture<Outcome<Done>> write(LedPartition partition, StoredSharePartition state) {
        var write = WriteShareState.newBuilder()
                .setGroupId(partition.groupId())
                .setPartition(PeerMessages.encode(partition.id()))
                .setState(state);
        return call(partition, WRITE, write.build()).thenApply(outcome -> outcome.and(Done.OK));
    }

    private <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> call(
            LedPartition partition, PeerRpc<Q, R> rpc, Q request) {
        CallScope scope = peers.backgroundScope(partition.loop());
        return router.call(
                        scope, rpc, request, () -> groups.findCoordinator(partition.groupId()), scope.after(TIMEOUT_MS))
                .exceptionally(failure -> Outcome.refused(ErrorCode.UNKNOWN_SERVER_ERROR, String.valueOf(failure)));
    }
}
