package io.millrace.node.listener;

import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.settings.ListenerConfig;
import io.millrace.http.HttpFrontend;
import io.millrace.node.startup.StartupException;
import io.millrace.runtime.net.Transport;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ServerChannel;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.socket.SocketChannel;
import java.net.InetSocketAddress;

/** A listener that serves HTTP alone, on a thread of its own. */
public final class HttpOnlyListener implements AutoCloseable {
    private static final int MAX_CONNECTIONS = 256;

    private final EventLoops loop = new EventLoops(1, "millrace-http");
    private final ChannelGroup connections = new DefaultChannelGroup(loop.next());
    private final ConnectionGuard guard;

    public HttpOnlyListener(
            ListenerConfig listener,
            ListenerAuthenticator authenticator,
            HttpFrontend frontend,
            ConnectionLimits limits) {
        guard = new ConnectionGuard(limits, authenticator);
        ChannelFactory<ServerChannel> channels = Transport::newServerChannel;
        ChannelFuture bound = new ServerBootstrap()
                .group(loop)
                .channelFactory(channels)
                .option(ChannelOption.SO_REUSEADDR, true)
                .handler(guard)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel connection) {
                        accept(connection, authenticator, frontend);
                    }
                })
                .bind(MultiProtocolListener.addressOf(listener))
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            close();
            throw StartupException.cannotListen(listener, bound.cause());
        }
    }

    @Override
    public void close() {
        loop.stop();
    }

    private void accept(SocketChannel connection, ListenerAuthenticator authenticator, HttpFrontend frontend) {
        InetSocketAddress caller = connection.remoteAddress();
        if (caller == null || connections.size() >= Math.min(MAX_CONNECTIONS, guard.maxConnections())) {
            connection.close();
            return;
        }
        connections.add(connection);
        ConnectionSession session = authenticator.open(MultiProtocolListener.hostOf(caller));
        session.setProtocol("http");
        PreAuthLimiter.install(connection, session);
        frontend.attach(connection.pipeline(), session);
    }
}
