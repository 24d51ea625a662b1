package io.millrace.grpc.peer;

import com.google.protobuf.Message;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.millrace.common.Outcome;
import io.millrace.core.peer.PeerRequest;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.peer.PeerTransport;
import io.millrace.core.peer.proto.PeerServiceGrpc;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.TransactionPeerServiceGrpc;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.runtime.Loop;
import io.millrace.runtime.net.Connector;
import io.millrace.runtime.net.GrpcPipes;
import io.millrace.security.ClientSecurity;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Carries requests to other brokers' {@link PeerService}. An RPC travels in an envelope, unless it has a method of its own:
 * records do, which saves a copy, and transactions have a stream, which batches their many small requests.
 */
public final class GrpcPeerTransport implements PeerTransport, AutoCloseable {
    private static final Map<PeerRpc<?, ?>, MethodDescriptor<?, ?>> OWN_METHODS = Map.of(
            PeerRpc.APPEND, PeerServiceGrpc.getAppendMethod(),
            PeerRpc.FETCH, PeerServiceGrpc.getFetchMethod(),
            PeerRpc.FIND_OFFSET, PeerServiceGrpc.getFindOffsetMethod());

    private record StreamKey(int brokerId, long brokerEpoch) {}

    /** Each shard has streams of its own, which only it touches. */
    private record ShardStreams(EventLoop shard, Connector connector, Map<StreamKey, TransactionStreamClient> open) {}

    private final String clusterId;
    private final PeerChannels channels;
    private final List<ShardStreams> streams = new ArrayList<>();

    public GrpcPeerTransport(String clusterId, EventLoopGroup shards, ClientSecurity security) {
        this.clusterId = clusterId;
        this.channels = new PeerChannels(shards, security);
        for (EventExecutor each : shards) {
            var shard = (EventLoop) each;
            streams.add(new ShardStreams(shard, new Connector(shard, security), new HashMap<>()));
        }
    }

    @Override
    @SuppressWarnings("unchecked") // An RPC's method has that RPC's types.
    public <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> send(
            Loop loop, RegisteredBroker to, PeerRequest<Q, R> request) {
        if (request.message() instanceof PeerCall call) {
            CompletableFuture<?> result = streamTo(to, loop).send(call);
            return (CompletableFuture<Outcome<R>>) result;
        }
        var ownMethod = (MethodDescriptor<Q, R>) OWN_METHODS.get(request.rpc());
        Channel channel = channels.to(to);
        return ownMethod == null
                ? new UnaryPeerCall<>(to.id(), channel, PeerServiceGrpc.getRunErrandMethod(), request.maxWaitMs())
                        .send(request.envelope(clusterId), request.rpc()::parseResult)
                : new UnaryPeerCall<>(to.id(), channel, ownMethod, request.maxWaitMs())
                        .send(request.message(), Outcome::ok);
    }

    public PeerChannels channels() {
        return channels;
    }

    @Override
    public void close() {
        channels.close();
        streams.forEach(each -> each.connector().close());
    }

    private TransactionStreamClient streamTo(RegisteredBroker broker, Loop loop) {
        ShardStreams own = ownStreams();
        return own.open()
                .computeIfAbsent(
                        new StreamKey(broker.id(), broker.epoch()),
                        key -> new TransactionStreamClient(
                                loop,
                                clusterId,
                                broker.id(),
                                answers -> GrpcPipes.dialer(
                                                TransactionPeerServiceGrpc.getExchangeMethod(), own.connector())
                                        .dial(broker.registration().interBrokerAddress(), answers),
                                () -> own.open().remove(key)));
    }

    private ShardStreams ownStreams() {
        for (ShardStreams each : streams) {
            if (each.shard().inEventLoop()) {
                return each;
            }
        }
        throw new IllegalStateException("Requests to other brokers must start on a shard");
    }
}
