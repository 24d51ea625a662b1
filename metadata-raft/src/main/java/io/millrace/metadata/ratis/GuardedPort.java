package io.millrace.metadata.ratis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.security.Doorman;
import io.millrace.security.Handshake;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Future;
import javax.net.ssl.SSLEngine;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyServerBuilder;
import org.apache.ratis.thirdparty.io.netty.channel.Channel;
import org.apache.ratis.thirdparty.io.netty.channel.ChannelHandlerContext;
import org.apache.ratis.thirdparty.io.netty.channel.ChannelInboundHandlerAdapter;
import org.apache.ratis.thirdparty.io.netty.channel.EventLoopGroup;
import org.apache.ratis.thirdparty.io.netty.channel.ServerChannel;
import org.apache.ratis.thirdparty.io.netty.channel.socket.nio.NioServerSocketChannel;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslHandler;
import org.jspecify.annotations.Nullable;

/** Puts a doorman in front of Ratis's server, which sees no byte of a caller that has not been let in. */
final class GuardedPort {
    /** Beyond it the oldest is closed, so that strangers who merely wait cannot keep a node out. */
    private static final int MAX_WAITING = 1024;

    private final Doorman doorman;
    private final Set<Visitor> waiting = new LinkedHashSet<>();

    private GuardedPort(Doorman doorman) {
        this.doorman = doorman;
    }

    /** {@code loop} must have one thread. */
    static void guard(NettyServerBuilder server, Doorman doorman, EventLoopGroup loop) {
        server.bossEventLoopGroup(loop)
                .workerEventLoopGroup(loop)
                .channelFactory(new GuardedPort(doorman)::newServerChannel);
    }

    private ServerChannel newServerChannel() {
        var channel = new NioServerSocketChannel();
        channel.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext acceptor, Object accepted) {
                accept((Channel) accepted);
                acceptor.fireChannelRead(accepted);
            }
        });
        return channel;
    }

    private void accept(Channel connection) {
        if (connection.remoteAddress() instanceof InetSocketAddress caller) {
            SSLEngine engine = doorman.newEngine();
            if (engine != null) {
                var tls = new SslHandler(engine);
                tls.setHandshakeTimeoutMillis(0);
                connection.pipeline().addLast(tls);
            }
            connection.pipeline().addLast(new Visitor(connection, caller, doorman.newHandshake(caller, engine)));
        } else {
            connection.unsafe().closeForcibly();
        }
    }

    private final class Visitor extends ShadedHandshakeHandler {
        private final Channel connection;
        private final InetSocketAddress caller;
        private @Nullable Future<?> deadline;

        Visitor(Channel connection, InetSocketAddress caller, Handshake handshake) {
            super(handshake, doorman.refusalDelayMs());
            this.connection = connection;
            this.caller = caller;
        }

        @Override
        public void handlerAdded(ChannelHandlerContext context) {
            super.handlerAdded(context);
            deadline = context.executor().schedule(this::turnAway, doorman.patienceMs(), MILLISECONDS);
            waiting.add(this);
            if (waiting.size() > MAX_WAITING) {
                waiting.iterator().next().turnAway();
            }
        }

        @Override
        public void handlerRemoved(ChannelHandlerContext context) {
            super.handlerRemoved(context);
            waiting.remove(this);
            requireNonNull(deadline).cancel(false);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            doorman.onFailure(caller, cause);
            context.close();
        }

        /** Past gRPC's handlers, which would wait to say farewell. */
        private void turnAway() {
            waiting.remove(this);
            connection.pipeline().firstContext().close();
        }
    }
}
