package io.millrace.client.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ConnectivityState;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.MetadataUtils;
import io.millrace.net.HostResolver;
import io.millrace.net.LargeFrameHandler;
import io.millrace.net.ShutdownGuard;
import io.millrace.v1.ClientIdHeader;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** At most one gRPC channel to each address, all on the client's event loop. Thread-safe. */
final class ChannelPool {
    private static final int MAX_REPLY_BYTES = 128 << 20;

    /** How far a broker may send ahead on each stream. */
    private static final int WINDOW_BYTES = 4 << 20;

    /** HTTP/2 gives the socket no more than this at once. With Netty's 64 KiB, a batch takes several system calls. */
    private static final WriteBufferWaterMark WRITES = new WriteBufferWaterMark(512 << 10, 1 << 20);

    private static final int MAX_READ_BYTES = 1 << 20;
    private static final int FIRST_READ_BYTES = 2048;
    private static final int CONNECT_TIMEOUT_MS = 5_000;

    /** The shortest that gRPC allows. It detects a broker that the controller can reach and this client cannot. */
    private static final int KEEP_ALIVE_SECONDS = 10;

    private static final int CLOSE_TIMEOUT_MS = 1_000;

    /**
     * Has chunks of 8 MiB. gRPC's default chunks are smaller than a window, so a busy stream would keep reallocating.
     */
    private static final ByteBufAllocator BUFFERS = new PooledByteBufAllocator(true, 0, 2, 8192, 10, 256, 64, false);

    private final EventLoopGroup loops;
    private final CommonClientSettings settings;
    private final Map<BrokerAddress, ManagedChannel> open = new HashMap<>();
    private final List<ManagedChannel> ending = new ArrayList<>();
    private boolean isClosed;

    ChannelPool(EventLoopGroup loops, CommonClientSettings settings) {
        this.settings = settings;
        this.loops = loops;
    }

    /** After {@link #close}, calls fail at once. */
    synchronized <Q, R> ClientCall<Q, R> newCall(
            BrokerAddress broker, MethodDescriptor<Q, R> method, CallOptions options) {
        ManagedChannel channel = open.computeIfAbsent(broker, this::connect);
        // The calling thread may be serving a gRPC call of the application's, whose end must not cancel ours.
        Context outer = Context.ROOT.attach();
        try {
            return channel.newCall(method, options);
        } finally {
            Context.ROOT.detach(outer);
        }
    }

    /** True from a failed attempt to connect until one succeeds. */
    synchronized boolean isFailing(BrokerAddress broker) {
        ManagedChannel channel = open.get(broker);
        return channel != null && channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE;
    }

    /** Fails the calls to this address. The next one connects afresh. */
    void drop(BrokerAddress broker) {
        ManagedChannel channel = retire(broker);
        if (channel != null) {
            channel.shutdownNow();
        }
    }

    /** Blocks until every channel has ended, since they use the loop until then. */
    void close() throws InterruptedException {
        List<ManagedChannel> all = refuseMore();
        all.forEach(ManagedChannel::shutdownNow);
        Deadline deadline = Deadline.after(CLOSE_TIMEOUT_MS, MILLISECONDS);
        for (ManagedChannel channel : all) {
            channel.awaitTermination(deadline.timeRemaining(MILLISECONDS), MILLISECONDS);
        }
    }

    private synchronized @Nullable ManagedChannel retire(BrokerAddress broker) {
        ending.removeIf(ManagedChannel::isTerminated);
        ManagedChannel channel = open.remove(broker);
        if (channel != null) {
            ending.add(channel);
        }
        return channel;
    }

    private synchronized List<ManagedChannel> refuseMore() {
        isClosed = true;
        return Stream.concat(open.values().stream(), ending.stream()).toList();
    }

    private ManagedChannel connect(BrokerAddress broker) {
        ManagedChannel channel = HostResolver.channelTo(
                        broker.host(),
                        broker.port(),
                        target -> NettyChannelBuilder.forTarget(target, InsecureChannelCredentials.create()))
                .eventLoopGroup(loops)
                // The channel's own handlers add TLS and SASL, which gRPC need not know of.
                .channelFactory(() -> {
                    Channel socket = settings.security().protect(new NioSocketChannel(), broker.host(), broker.port());
                    socket.pipeline().addLast(new LargeFrameHandler());
                    return socket;
                })
                .intercept(MetadataUtils.newAttachHeadersInterceptor(ClientIdHeader.of(settings.clientId())))
                .intercept(new ShutdownGuard())
                .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MS)
                .withOption(ChannelOption.ALLOCATOR, BUFFERS)
                .withOption(ChannelOption.WRITE_BUFFER_WATER_MARK, WRITES)
                .withOption(
                        ChannelOption.RECVBUF_ALLOCATOR,
                        new AdaptiveRecvByteBufAllocator(FIRST_READ_BYTES, FIRST_READ_BYTES, MAX_READ_BYTES))
                .directExecutor()
                .disableRetry()
                .disableServiceConfigLookUp()
                .proxyDetector(target -> null)
                .flowControlWindow(WINDOW_BYTES)
                .maxInboundMessageSize(MAX_REPLY_BYTES)
                .keepAliveTime(KEEP_ALIVE_SECONDS, SECONDS)
                .keepAliveTimeout(KEEP_ALIVE_SECONDS, SECONDS)
                .build();
        return isClosed ? channel.shutdownNow() : channel;
    }
}
