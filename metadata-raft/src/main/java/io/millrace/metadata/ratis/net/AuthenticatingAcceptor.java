package io.millrace.metadata.ratis.net;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.security.ConnectionAuthenticator;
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

/** Puts TLS and SASL in front of Ratis's gRPC server, which sees no byte from an unauthenticated caller. */
public final class AuthenticatingAcceptor {
    /** Beyond this limit the oldest is closed, so that idle unauthenticated connections cannot keep a node out. */
    private static final int MAX_WAITING = 1024;

    private final ConnectionAuthenticator authenticator;
    private final Set<PendingConnection> waiting = new LinkedHashSet<>();

    private AuthenticatingAcceptor(ConnectionAuthenticator authenticator) {
        this.authenticator = authenticator;
    }

    /** {@code loop} must have one thread. */
    public static void install(NettyServerBuilder server, ConnectionAuthenticator authenticator, EventLoopGroup loop) {
        server.bossEventLoopGroup(loop)
                .workerEventLoopGroup(loop)
                .channelFactory(new AuthenticatingAcceptor(authenticator)::newServerChannel);
    }

    private ServerChannel newServerChannel() {
        var channel = new NioServerSocketChannel();
        channel.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext acceptor, Object accepted) {
                var connection = (Channel) accepted;
                if (connection.remoteAddress() instanceof InetSocketAddress caller && authenticator.admits(caller)) {
                    accept(connection, caller);
                    acceptor.fireChannelRead(accepted);
                } else {
                    connection.unsafe().closeForcibly();
                }
            }
        });
        return channel;
    }

    private void accept(Channel connection, InetSocketAddress caller) {
        SSLEngine engine = authenticator.newEngine();
        if (engine != null) {
            var tls = new SslHandler(engine);
            tls.setHandshakeTimeoutMillis(0);
            connection.pipeline().addLast(tls);
        }
        connection
                .pipeline()
                .addLast(new PendingConnection(connection, caller, authenticator.newHandshake(caller, engine)));
    }

    private final class PendingConnection extends ShadedHandshakeHandler {
        private final Channel connection;
        private final InetSocketAddress caller;
        private @Nullable Future<?> deadline;

        PendingConnection(Channel connection, InetSocketAddress caller, Handshake handshake) {
            super(handshake, authenticator.failureDelayMs());
            this.connection = connection;
            this.caller = caller;
        }

        @Override
        public void handlerAdded(ChannelHandlerContext context) {
            super.handlerAdded(context);
            deadline =
                    context.executor().schedule(this::closeNow, authenticator.authenticationTimeoutMs(), MILLISECONDS);
            waiting.add(this);
            if (waiting.size() > MAX_WAITING) {
                waiting.iterator().next().closeNow();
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
            authenticator.onFailure(caller, cause);
            context.close();
        }

        /** Bypasses gRPC's handlers, which would wait to write a GOAWAY frame. */
        private void closeNow() {
            waiting.remove(this);
            connection.pipeline().firstContext().close();
        }
    }
}
