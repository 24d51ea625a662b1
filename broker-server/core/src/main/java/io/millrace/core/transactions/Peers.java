package io.millrace.core.transactions;

import io.millrace.common.Outcome;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.proto.PeerAnswers;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.PeerCalls;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.replication.Shard;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;

/** Carries calls between coordinators and leaders, to this broker as to any other. */
final class Peers {
    private record Route(Shard shard, int brokerId, long brokerEpoch) {}

    private final int brokerId;
    private final PeerNetwork network;
    private final Function<PeerCall, CompletableFuture<Outcome<CoordinatorSequence>>> service;
    private final Map<Route, PeerLink> links = new ConcurrentHashMap<>();
    private final AtomicInteger sessions = new AtomicInteger();

    /** It lasts as long as the process, and no leader epoch lasts longer. */
    private final AtomicLong sequence = new AtomicLong();

    Peers(
            int brokerId,
            PeerNetwork network,
            Function<PeerCall, CompletableFuture<Outcome<CoordinatorSequence>>> service) {
        this.brokerId = brokerId;
        this.network = network;
        this.service = service;
    }

    CoordinatorSequence nextStamp(LeaderHandle coordinator) {
        return new CoordinatorSequence(coordinator.leader().leaderEpoch(), sequence.incrementAndGet());
    }

    /** Call it on the shard. The answer comes there, in a later task. One shard's calls to one broker keep their order. */
    void call(Shard shard, int peerId, PeerCall.Builder call, Consumer<Outcome<CoordinatorSequence>> answer) {
        RegisteredBroker peer = shard.image().broker(peerId);
        if (peerId == brokerId) {
            service.apply(call.build()).thenAcceptAsync(answer, shard.loop());
        } else if (peer == null || !peer.isActive()) {
            shard.loop().execute(() -> answer.accept(PeerLink.unreachable()));
        } else {
            links.computeIfAbsent(new Route(shard, peerId, peer.epoch()), route -> open(route, peer))
                    .call(call, answer);
        }
    }

    Pipe<PeerCalls> accept(Pipe<PeerAnswers> out) {
        Loop loop = network.shards()
                .get(Math.floorMod(sessions.getAndIncrement(), network.shards().size()));
        return new PeerSession(loop, network.clusterId(), service, out).calls();
    }

    private PeerLink open(Route route, RegisteredBroker peer) {
        Shard shard = route.shard();
        var dialer = network.dialers().apply(network.shards().indexOf(shard.loop()));
        return new PeerLink(
                shard.loop(),
                network.clusterId(),
                answers -> dialer.dial(peer.registration().interBrokerAddress(), answers),
                () -> shard.image().isActive(peer.id()) && shard.image().isCurrent(peer.id(), peer.epoch()),
                () -> links.remove(route));
    }
}
