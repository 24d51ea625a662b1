package io.millrace.node.listener;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.runtime.net.Transport;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ServerChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A real server socket on one event loop. Closing it also closes the client sockets that it handed out. */
final class LoopbackServer implements AutoCloseable {
    private final EventLoops loop = new EventLoops(1, "loopback-server");
    private final BlockingQueue<Channel> accepted = new LinkedBlockingQueue<>();
    private final List<Socket> clients = new ArrayList<>();
    private final InetSocketAddress address;

    private volatile Consumer<Channel> initializer = connection -> {};

    /** Both ends of one connection. */
    record Connection(Socket client, Channel server) {
        void send(byte[] bytes) throws IOException {
            client.getOutputStream().write(bytes);
        }

        byte[] receive(int count) throws IOException {
            return client.getInputStream().readNBytes(count);
        }

        /** Blocks until the server sends a byte or closes. */
        boolean isClosedByServer() throws IOException {
            return client.getInputStream().read() < 0;
        }

        /** Returns after the server's loop has run the timers that are due within this time from now. */
        void awaitTimersUpTo(long delayMs) {
            server.eventLoop()
                    .schedule(() -> {}, delayMs, TimeUnit.MILLISECONDS)
                    .syncUninterruptibly();
        }
    }

    LoopbackServer() {
        ChannelFactory<ServerChannel> channels = Transport::newServerChannel;
        address = (InetSocketAddress) new ServerBootstrap()
                .group(loop)
                .channelFactory(channels)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel connection) {
                        initializer.accept(connection);
                        accepted.add(connection);
                    }
                })
                .bind(InetAddress.getLoopbackAddress(), 0)
                .syncUninterruptibly()
                .channel()
                .localAddress();
    }

    /** A handler that sends back every byte that reaches it. */
    static ChannelInboundHandlerAdapter echo() {
        return new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object bytes) {
                context.writeAndFlush(bytes);
            }
        };
    }

    /** Returns once {@code setUp} has run on the server's end. */
    Connection connect(Consumer<Channel> setUp) throws IOException, InterruptedException {
        initializer = setUp;
        var client = new Socket(address.getAddress(), address.getPort());
        clients.add(client);
        client.setTcpNoDelay(true);
        client.setSoTimeout(60_000);
        return new Connection(client, accepted.poll(60, SECONDS));
    }

    @Override
    public void close() throws IOException {
        for (Socket client : clients) {
            client.close();
        }
        loop.stop();
    }
}
