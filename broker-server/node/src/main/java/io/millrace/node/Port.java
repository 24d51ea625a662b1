package io.millrace.node;

import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import io.millrace.core.coordinator.Done;
import io.millrace.core.security.Gate;
import io.millrace.core.security.ServerHandshake;
import io.millrace.core.security.Session;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.Endpoint;
import io.millrace.core.settings.Listener;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.metadata.runtime.Transport;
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
import java.util.concurrent.TimeUnit;

/**
 * One listener, serving all three protocols. gRPC's server owns the socket, but a handler ahead of its acceptor takes
 * each new connection first, and passes on only those that speak HTTP/2.
 */
final class Port implements AutoCloseable {
    /** A connection beyond the limit has so long to show that it may be a broker's. */
    private static final long CROWDED_PATIENCE_MS = 1000;

    /** HTTP/2 hands the socket no more than this at once. What a stream may queue is bounded above it. */
    private static final WriteBufferWaterMark GRPC_WRITES = new WriteBufferWaterMark(512 << 10, 1 << 20);

    private final String name;
    private final Gate gate;

    private final EventLoops acceptorLoop;
    private final EventLoops shards;
    private final Doors doors;
    private final NodeConfig config;
    private final ChannelGroup connections;
    private final Server server;

    private Port(
            Listener listener, Gate gate, EventLoops acceptorLoop, EventLoops shards, Doors doors, NodeConfig config) {
        this.acceptorLoop = acceptorLoop;
        this.gate = gate;
        this.name = listener.name();
        this.shards = shards;
        this.doors = doors;
        this.config = config;
        this.connections = new DefaultChannelGroup(acceptorLoop.next(), true);

        var builder = NettyServerBuilder.forAddress(addressOf(listener), InsecureServerCredentials.create())
                .bossEventLoopGroup(acceptorLoop)
                .workerEventLoopGroup(shards)
                .channelFactory(this::newServerChannel)
                .withOption(ChannelOption.SO_REUSEADDR, true)
                .withChildOption(ChannelOption.WRITE_BUFFER_WATER_MARK, GRPC_WRITES)
                .directExecutor()
                .flowControlWindow(Transport.FLOW_CONTROL_WINDOW_BYTES)
                .keepAliveTime(3 * Transport.KEEP_ALIVE_SECONDS, TimeUnit.SECONDS)
                .permitKeepAliveTime(Transport.KEEP_ALIVE_SECONDS / 2, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true);
        doors.addGrpcServices(builder, name);
        this.server = builder.build();
    }

    static Port bind(
            Listener listener, Gate gate, EventLoops acceptorLoop, EventLoops shards, Doors doors, NodeConfig config) {
        var port = new Port(listener, gate, acceptorLoop, shards, doors, config);
        try {
            port.server.start();
            return port;
        } catch (IOException e) {
            throw StartupException.ofPort(listener, e);
        }
    }

    static InetSocketAddress addressOf(Listener listener) {
        Endpoint bind = listener.bind();
        var address = bind.host().isEmpty()
                ? new InetSocketAddress(bind.port())
                : new InetSocketAddress(bind.host(), bind.port());
        if (address.isUnresolved()) {
            throw new StartupException("listeners names the host " + bind.host() + ", which is unknown here");
        }
        return address;
    }

    /** As ACLs name it. */
    static String hostOf(InetSocketAddress caller) {
        return caller.getAddress().getHostAddress().replaceFirst("%.*", "");
    }

    int number() {
        return server.getPort();
    }

    @Override
    public void close() {
        server.shutdownNow();
        connections.close().awaitUninterruptibly(1, TimeUnit.SECONDS);
    }

    private ServerChannel newServerChannel() {
        ServerChannel channel = Transport.newServerChannel();
        channel.pipeline().addLast(new ChannelInboundHandlerAdapter() {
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
        Session session = gate.open(hostOf(caller));
        connection.config().setOption(ChannelOption.TCP_NODELAY, true);
        connection.config().setOption(ChannelOption.SO_KEEPALIVE, true);
        connection.config().setRecvByteBufAllocator(Transport.readSizes());
        Headcount headcount = doors.headcount();
        headcount.add(connection);
        long patienceMs = headcount.isFull() ? CROWDED_PATIENCE_MS : config.get(BrokerSettings.CONNECTIONS_MAX_IDLE_MS);
        connection
                .pipeline()
                .addLast(new Sniffer(
                        (protocol, done) -> route(acceptor, connection, session, protocol, done), patienceMs));
        Vestibule.protect(connection, session);
        (doors.hasStuckShard() ? acceptorLoop : shards).register(connection).addListener(registered -> {
            if (connections.size() >= gate.protection().maxConnections()) {
                gate.complain(session.host(), "the listener has as many connections as its max.connections allows");
                connection.close();
            } else if (!headcount.turnAway(connection, doors.isInterBroker(name))) {
                connections.add(connection);
            }
        });
    }

    private void route(
            ChannelHandlerContext acceptor, Channel connection, Session session, Protocol protocol, Runnable done) {
        if (protocol != Protocol.HTTP
                && connection.eventLoop().equals(acceptor.channel().eventLoop())) {
            connection.close(); // No shard took it, and its client will try another broker.
            return;
        }
        boolean isGrpc = protocol == Protocol.GRPC || protocol == Protocol.SASL;
        if (doors.headcount().turnAway(connection, isGrpc && doors.isInterBroker(name))) {
            return;
        }
        switch (protocol) {
            case KAFKA -> doors.attachKafka(connection.pipeline(), session);
            case HTTP -> doors.http().attach(connection.pipeline(), session);
            case GRPC, SASL -> {
                if (protocol == Protocol.SASL) {
                    if (!gate.knowsItsUsers()) {
                        connection.close(); // A refusal would make the caller give up.
                        return;
                    }
                    connection
                            .pipeline()
                            .addLast(new HandshakeHandler(
                                    new ServerHandshake(session, caller -> Done.OK),
                                    gate.protection().get(SecuritySettings.FAILURE_DELAY_MS)));
                }
                doors.attachGrpc(connection, session);
                // gRPC's acceptor queues its set-up on the connection's loop, so what is queued next finds it done.
                acceptor.executor().execute(() -> {
                    if (connection.isActive()) {
                        acceptor.fireChannelRead(connection);
                        connection.eventLoop().execute(done);
                    }
                });
                return;
            }
        }
        done.run();
    }
}
