package io.millrace.runtime.net;

import io.grpc.InsecureChannelCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.millrace.common.Address;
import io.millrace.net.HostResolver;
import io.millrace.net.LargeFrameHandler;
import io.millrace.net.ShutdownGuard;
import io.millrace.security.ClientSecurity;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;

/** How nodes use sockets: epoll where it is present, and gRPC with no hand-off between threads. */
public final class Transport {
    /** Wide enough that HTTP/2 flow control never stalls a stream; the protocols above it set their own bounds. */
    public static final int FLOW_CONTROL_WINDOW_BYTES = 16 << 20;

    /** The shortest interval that gRPC allows. It only removes dead connections; failover does not wait for it. */
    public static final long KEEP_ALIVE_SECONDS = 10;

    /** After this timeout the host name is resolved again, since its address may have changed. */
    public static final int CONNECT_TIMEOUT_MS = 5000;

    private static final int MIN_READ_BYTES = 2 << 10;

    /** Large reads cost fewer system calls, and leave fewer frames to be joined. Idle connections hold no buffer. */
    private static final int MAX_READ_BYTES = 1 << 20;

    private static final boolean EPOLL = Epoll.isAvailable();

    private Transport() {}

    public static IoHandlerFactory ioHandlers() {
        return EPOLL ? EpollIoHandler.newFactory() : NioIoHandler.newFactory();
    }

    public static ServerChannel newServerChannel() {
        return EPOLL ? new EpollServerSocketChannel() : new NioServerSocketChannel();
    }

    public static AdaptiveRecvByteBufAllocator readSizes() {
        return new AdaptiveRecvByteBufAllocator(MIN_READ_BYTES, MIN_READ_BYTES, MAX_READ_BYTES);
    }

    /** A channel to another node, whose callbacks run on the given loops. */
    static NettyChannelBuilder channelTo(
            Address address, EventLoopGroup loops, ClientSecurity security, OptionalInt shard) {
        // The channel's own handlers add TLS and SASL, which gRPC need not know of.
        return HostResolver.channelTo(
                        address.host(),
                        address.port(),
                        target -> NettyChannelBuilder.forTarget(target, InsecureChannelCredentials.create()))
                .eventLoopGroup(loops)
                .channelFactory(() -> {
                    Channel channel = security.protect(newChannel(), address.host(), address.port());
                    shard.ifPresent(index -> ShardHint.send(channel, index));
                    channel.pipeline().addLast(new LargeFrameHandler());
                    return channel;
                })
                .withOption(ChannelOption.RECVBUF_ALLOCATOR, readSizes())
                .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MS)
                .intercept(new ShutdownGuard())
                .directExecutor()
                .disableRetry()
                .proxyDetector(target -> null)
                .flowControlWindow(FLOW_CONTROL_WINDOW_BYTES)
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .keepAliveTime(KEEP_ALIVE_SECONDS, TimeUnit.SECONDS);
    }

    public static Channel newChannel() {
        return EPOLL ? new EpollSocketChannel() : new NioSocketChannel();
    }
}
