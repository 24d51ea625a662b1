package io.millrace.core.transactions;

import io.millrace.common.Outcome;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.peer.PeerTransport;
import io.millrace.core.proto.PeerCall;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.replication.Shard;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;

/** Carries calls between transaction coordinators and partition leaders, to this broker as to any other. */
final class TransactionRpcs {
    /** Longer than a broker takes to give up on such a call by itself. */
    private static final long TIMEOUT_MS = 13_000;

    private final int brokerId;
    private final PeerNetwork network;

    /** It lasts as long as the process, and no leader epoch lasts longer. */
    private final AtomicLong sequence = new AtomicLong();

    TransactionRpcs(
            int brokerId,
            PeerNetwork network,
            Function<PeerCall, CompletableFuture<Outcome<CoordinatorSequence>>> service) {
        this.brokerId = brokerId;
        this.network = network;
        network.register(
                PeerRpc.TRANSACTION,
                (scope, call) -> service.apply(call).thenApply(outcome -> outcome.map(CoordinatorSequence::toProto)));
    }

    CoordinatorSequence nextStamp(LeaderHandle coordinator) {
        return new CoordinatorSequence(coordinator.leader().leaderEpoch(), sequence.incrementAndGet());
    }

    /** Call it on the shard. The answer comes there, in a later task. */
    void call(Shard shard, int peerId, PeerCall.Builder call, Consumer<Outcome<CoordinatorSequence>> answer) {
        RegisteredBroker peer = shard.image().broker(peerId);
        if (peer == null || (peerId != brokerId && !peer.isActive())) {
            shard.loop().execute(() -> answer.accept(PeerTransport.notSent(peerId, "it is down")));
            return;
        }
        network.call(
                        network.backgroundScope(shard.loop()),
                        peerId,
                        PeerRpc.TRANSACTION.request(call.build(), TIMEOUT_MS),
                        () -> shard.image().isActive(peerId) && shard.image().isCurrent(peerId, peer.epoch()))
                // A task of its own, because a future would swallow what the answer throws.
                .thenAccept(outcome -> shard.loop().execute(() -> answer.accept(outcome.map(CoordinatorSequence::of))));
    }
}
