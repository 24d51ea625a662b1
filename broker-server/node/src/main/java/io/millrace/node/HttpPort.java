package io.millrace.node;

import io.millrace.core.security.Gate;
import io.millrace.core.security.Session;
import io.millrace.core.settings.Listener;
import io.millrace.http.HttpDoor;
import io.millrace.metadata.runtime.Transport;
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
final class HttpPort implements AutoCloseable {
    private static final int MAX_CONNECTIONS = 256;

    private final EventLoops loop = new EventLoops(1, "millrace-http");
    private final ChannelGroup connections = new DefaultChannelGroup(loop.next());

    HttpPort(Listener listener, Gate gate, HttpDoor door) {
        ChannelFactory<ServerChannel> channels = Transport::newServerChannel;
        ChannelFuture bound = new ServerBootstrap()
                .group(loop)
                .channelFactory(channels)
                .option(ChannelOption.SO_REUSEADDR, true)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel connection) {
                        accept(connection, gate, door);
                    }
                })
                .bind(Port.addressOf(listener))
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            close();
            throw StartupException.ofPort(listener, bound.cause());
        }
    }

    @Override
    public void close() {
        loop.stop();
    }

    private void accept(SocketChannel connection, Gate gate, HttpDoor door) {
        InetSocketAddress caller = connection.remoteAddress();
        if (caller == null
                || connections.size()
                        >= Math.min(MAX_CONNECTIONS, gate.protection().maxConnections())) {
            connection.close();
            return;
        }
        connections.add(connection);
        Session session = gate.open(Port.hostOf(caller));
        Vestibule.protect(connection, session);
        door.attach(connection.pipeline(), session);
    }
}
