package io.millrace.metadata.ratis.internal;

import io.millrace.common.Address;
import io.millrace.metadata.ratis.net.ShadedHandshakeHandler;
import io.millrace.metadata.ratis.net.ShadedHostResolver;
import io.millrace.runtime.net.Transport;
import io.millrace.security.ClientSecurity;
import io.millrace.security.Handshake;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLEngine;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.thirdparty.io.grpc.CallOptions;
import org.apache.ratis.thirdparty.io.grpc.ClientCall;
import org.apache.ratis.thirdparty.io.grpc.ClientInterceptor;
import org.apache.ratis.thirdparty.io.grpc.ConnectivityState;
import org.apache.ratis.thirdparty.io.grpc.ManagedChannel;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.netty.channel.Channel;
import org.apache.ratis.thirdparty.io.netty.channel.ChannelOption;
import org.apache.ratis.thirdparty.io.netty.channel.EventLoopGroup;
import org.apache.ratis.thirdparty.io.netty.channel.socket.nio.NioSocketChannel;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslHandler;
import org.apache.ratis.util.function.CheckedFunction;

/**
 * Gives Ratis's connections to other voters the node's name resolution, TLS and SASL. Ratis has settings only for TLS,
 * and no way to customize its channels, so each new client's channels are replaced before their first use.
 */
public final class SecureRaftChannels {
    /** For the channels that are replaced. They never connect, but would throw for a name such as {@code broker_1}. */
    private static final String UNUSED_ADDRESS = "127.0.0.1:1";

    private SecureRaftChannels() {}

    /** Call it before the server starts. */
    @SuppressWarnings("unchecked") // The field is declared with these types.
    public static void install(RaftServer server, ClientSecurity security, EventLoopGroup loop) {
        Object proxies = RaftPeerProxies.of(server);
        var original = (CheckedFunction<RaftPeer, Object, IOException>) RatisMember.PROXY_FACTORY.get(proxies);
        CheckedFunction<RaftPeer, Object, IOException> secured = peer -> {
            Object client = original.apply(
                    RaftPeer.newBuilder(peer).setAddress(UNUSED_ADDRESS).build());
            Address address = Address.parse(peer.getAddress());
            ManagedChannel entries = replaceChannel(client, RatisMember.CHANNEL, connect(address, security, loop));
            ManagedChannel heartbeats =
                    replaceChannel(client, RatisMember.HEARTBEAT_CHANNEL, connect(address, security, loop));
            RatisMember.BLOCKING_STUB.set(
                    client,
                    RaftServerProtocolServiceGrpc.newBlockingStub(entries).withInterceptors(withoutBackoff(entries)));
            RatisMember.ASYNC_STUB.set(client, RaftServerProtocolServiceGrpc.newStub(entries));
            RatisMember.HEARTBEAT_STUB.set(client, RaftServerProtocolServiceGrpc.newStub(heartbeats));
            return client;
        };
        RatisMember.PROXY_FACTORY.set(proxies, secured);
    }

    /** Elections have their own timeouts. gRPC's reconnect back-off would grow to minutes while a voter is down. */
    private static ClientInterceptor withoutBackoff(ManagedChannel channel) {
        return new ClientInterceptor() {
            @Override
            public <Q, R> ClientCall<Q, R> interceptCall(
                    MethodDescriptor<Q, R> method,
                    CallOptions options,
                    org.apache.ratis.thirdparty.io.grpc.Channel next) {
                if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
                    channel.resetConnectBackoff();
                }
                return next.newCall(method, options);
            }
        };
    }

    private static ManagedChannel replaceChannel(Object client, RatisMember field, ManagedChannel channel) {
        ((ManagedChannel) field.get(client)).shutdownNow();
        field.set(client, channel);
        return channel;
    }

    private static ManagedChannel connect(Address address, ClientSecurity security, EventLoopGroup loop) {
        return ShadedHostResolver.channelTo(address.host(), address.port())
                .usePlaintext()
                .eventLoopGroup(loop)
                .channelFactory(() -> newChannel(address, security))
                .proxyDetector(target -> null)
                .disableRetry()
                // A host whose address has changed never closes its old connections.
                .keepAliveTime(Transport.KEEP_ALIVE_SECONDS, TimeUnit.SECONDS)
                .keepAliveTimeout(Transport.KEEP_ALIVE_SECONDS, TimeUnit.SECONDS)
                .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, Transport.CONNECT_TIMEOUT_MS)
                .build();
    }

    private static Channel newChannel(Address address, ClientSecurity security) {
        var channel = new NioSocketChannel();
        SSLEngine engine = security.newEngine(address.host(), address.port());
        if (engine != null) {
            channel.pipeline().addLast(new SslHandler(engine));
        }
        Handshake handshake = security.newHandshake(address.host());
        if (handshake != null) {
            channel.pipeline().addLast(new ShadedHandshakeHandler(handshake, 0));
        }
        return channel;
    }
}
