package io.millrace.node.listener;

import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.millrace.common.Done;
import io.millrace.core.limits.AddressPermit;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.security.SaslServerHandshake;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.ListenerConfig;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.core.settings.types.Endpoint;
import io.millrace.http.HttpFrontend;
import io.millrace.node.startup.StartupException;
import io.millrace.runtime.net.ShardHint;
import io.millrace.runtime.net.Transport;
import io.millrace.security.HandshakeHandler;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ServerChannel;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One listener that serves Kafka, gRPC and HTTP. gRPC's server owns the socket, but a handler ahead of its acceptor
 * takes each new connection first, and passes on only those that speak HTTP/2.
 */
public final class MultiProtocolListener implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MultiProtocolListener.class);

    /** A connection beyond the quota has this long to send the first bytes of an inter-broker connection. */
    private static final long OVER_QUOTA_TIMEOUT_MS = 1000;

    /** HTTP/2 gives the socket no more than this at once. The services bound what each stream may queue. */
    private static final WriteBufferWaterMark GRPC_WRITES = new WriteBufferWaterMark(512 << 10, 1 << 20);

    private final String name;
    private final ListenerAuthenticator authenticator;

    private final EventLoops acceptorLoop;
    private final EventLoops shards;
    private final Frontends frontends;
    private final NodeConfig config;
    private final ChannelGroup connections;
    private final ConnectionGuard guard;
    private final Server server;

    /** Checked and raised only on the acceptor's thread, so connections on several shards cannot pass together. */
    private final AtomicInteger openConnections = new AtomicInteger();

    private MultiProtocolListener(
            ListenerConfig listener,
            ListenerAuthenticator authenticator,
            EventLoops acceptorLoop,
            EventLoops shards,
            Frontends frontends,
            NodeConfig config) {
        this.acceptorLoop = acceptorLoop;
        this.authenticator = authenticator;
        this.name = listener.name();
        this.shards = shards;
        this.frontends = frontends;
        this.config = config;
        this.guard = new ConnectionGuard(frontends.connectionLimits(), authenticator);
        this.connections = new DefaultChannelGroup(acceptorLoop.next(), true);

        var builder = NettyServerBuilder.forAddress(addressOf(listener), InsecureServerCredentials.create())
                .bossEventLoopGroup(acceptorLoop)
                .workerEventLoopGroup(shards)
                .channelFactory(this::newServerChannel)
                .withOption(ChannelOption.SO_REUSEADDR, true)
                .withChildOption(ChannelOption.WRITE_BUFFER_WATER_MARK, GRPC_WRITES)
                .directExecutor()
                .maxInboundMetadataSize(HttpFrontend.MAX_HEADER_BYTES)
                .flowControlWindow(Transport.FLOW_CONTROL_WINDOW_BYTES)
                .keepAliveTime(3 * Transport.KEEP_ALIVE_SECONDS, TimeUnit.SECONDS)
                .permitKeepAliveTime(Transport.KEEP_ALIVE_SECONDS / 2, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true);
        frontends.addGrpcServices(builder, name);
        this.server = builder.build();
    }

    public static MultiProtocolListener bind(
            ListenerConfig listener,
            ListenerAuthenticator authenticator,
            EventLoops acceptorLoop,
            EventLoops shards,
            Frontends frontends,
            NodeConfig config) {
        var multiProtocolListener =
                new MultiProtocolListener(listener, authenticator, acceptorLoop, shards, frontends, config);
        try {
            multiProtocolListener.server.start();
            return multiProtocolListener;
        } catch (IOException e) {
            throw StartupException.cannotListen(listener, e);
        }
    }

    static InetSocketAddress addressOf(ListenerConfig listener) {
        Endpoint bind = listener.bind();
        var address = bind.host().isEmpty()
                ? new InetSocketAddress(bind.port())
                : new InetSocketAddress(bind.host(), bind.port());
        if (address.isUnresolved()) {
            throw new StartupException("listeners names the host " + bind.host() + ", which is unknown here");
        }
        return address;
    }

    /** The caller's IP address, as ACLs name it. */
    static String hostOf(InetSocketAddress caller) {
        return caller.getAddress().getHostAddress().replaceFirst("%.*", "");
    }

    public int port() {
        return server.getPort();
    }

    @Override
    public void close() {
        server.shutdownNow();
        connections.close().awaitUninterruptibly(1, TimeUnit.SECONDS);
    }

    private ServerChannel newServerChannel() {
        ServerChannel channel = Transport.newServerChannel();
        channel.pipeline().addLast(guard, new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext acceptor, Object accepted) {
                accept(acceptor, (Channel) accepted);
            }
        });
        return channel;
    }

    private void accept(ChannelHandlerContext acceptor, Channel connection) {
        if (!(connection.remoteAddress() instanceof InetSocketAddress caller)) {
            connection.unsafe().closeForcibly();
            return;
        }
        if (openConnections.get() >= guard.maxConnections()) {
            authenticator.logRejection(
                    hostOf(caller), "the listener has as many connections as its max.connections allows");
            connection.unsafe().closeForcibly();
            return;
        }
        openConnections.incrementAndGet();
        connection.closeFuture().addListener(closed -> {
            openConnections.decrementAndGet();
            LOG.debug("The connection from {} on listener {} has closed", caller, name);
        });

        ConnectionSession session = authenticator.open(hostOf(caller));
        connection.config().setOption(ChannelOption.TCP_NODELAY, true);
        connection.config().setOption(ChannelOption.SO_KEEPALIVE, true);
        connection.config().setRecvByteBufAllocator(Transport.readSizes());
        ConnectionQuota connectionQuota = frontends.connectionQuota();
        connectionQuota.add(connection);
        long timeoutMs = connectionQuota.isFull() || permitOf(connection).isProvisional()
                ? OVER_QUOTA_TIMEOUT_MS
                : config.get(BrokerSettings.CONNECTIONS_MAX_IDLE_MS);
        if (frontends.isInterBroker(name)) {
            connection.pipeline().addLast(ShardHint.reader(shards.each()));
        }
        connection
                .pipeline()
                .addLast(new ProtocolSniffer(
                        (protocol, done) -> route(acceptor, connection, session, protocol, done), timeoutMs));
        PreAuthLimiter.install(connection, session);
        (frontends.hasStuckShard() ? acceptorLoop : shards).register(connection).addListener(registered -> {
            if (!connectionQuota.closeIfOverLimit(connection, frontends.isInterBroker(name))) {
                connections.add(connection);
            }
        });
    }

    private static AddressPermit permitOf(Channel connection) {
        return connection.attr(AddressPermit.KEY).get();
    }

    private void route(
            ChannelHandlerContext acceptor,
            Channel connection,
            ConnectionSession session,
            WireProtocol protocol,
            Runnable done) {
        if (protocol == WireProtocol.KAFKA
                && connection.eventLoop().equals(acceptor.channel().eventLoop())) {
            connection.close(); // A shard is stuck, so the client should try another broker.
            return;
        }
        boolean isGrpc = protocol == WireProtocol.GRPC || protocol == WireProtocol.SASL;
        if (!isGrpc && permitOf(connection).isProvisional()) {
            permitOf(connection).refuse();
            return;
        }
        if (frontends.connectionQuota().closeIfOverLimit(connection, isGrpc && frontends.isInterBroker(name))) {
            return;
        }
        frontends.count(connection, name, protocol);
        session.setProtocol(isGrpc ? "grpc" : protocol.name().toLowerCase(Locale.ROOT));
        switch (protocol) {
            case KAFKA -> frontends.attachKafka(connection.pipeline(), session);
            case HTTP -> frontends.http().attach(connection.pipeline(), session);
            case GRPC, SASL -> {
                if (protocol == WireProtocol.SASL) {
                    if (!authenticator.knowsItsUsers()) {
                        connection.close(); // An authentication error would stop the caller's retries.
                        return;
                    }
                    connection
                            .pipeline()
                            .addLast(new HandshakeHandler(
                                    new SaslServerHandshake(session, caller -> Done.OK),
                                    authenticator.listener().get(SecuritySettings.FAILURE_DELAY_MS)));
                }
                frontends.attachGrpc(connection, session);
                // gRPC's acceptor queues its set-up on the connection's loop, so a task queued next runs after it.
                acceptor.executor().execute(() -> {
                    if (connection.isActive()) {
                        acceptor.fireChannelRead(connection);
                        connection.eventLoop().execute(() -> {
                            frontends.http().attachBesideGrpc(connection.pipeline(), session);
                            done.run();
                        });
                    }
                });
                return;
            }
        }
        done.run();
    }
}
