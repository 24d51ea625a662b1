package io.millrace.node.listener;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.ListenerSecurity;
import io.millrace.core.security.ListenerTls;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.security.HandshakeFailures;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandler;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Limits the time and the bytes that a connection has until it authenticates, whatever its protocol. The handler then
 * removes itself.
 */
final class PreAuthLimiter extends ChannelInboundHandlerAdapter {
    private final ConnectionSession session;
    private final @Nullable SslHandler tls;
    private final ListenerSecurity security;
    private final Queue<ByteBuf> held = new ArrayDeque<>(0);
    private int bytesLeft;
    private boolean isRejected;

    /** Adds TLS before a new connection's handlers, and a limiter after them, as far as the listener needs them. */
    static void install(Channel connection, ConnectionSession session) {
        ListenerSecurity security = session.authenticator().listener();
        ListenerTls keys = security.tls();
        SslHandler tls = keys == null ? null : keys.server().context().newHandler(connection.alloc());
        if (tls == null) {
            session.onConnected(null);
        } else {
            tls.setHandshakeTimeoutMillis(0); // The limiter has one deadline for TLS and SASL together.
            connection.pipeline().addFirst(tls);
        }
        if (!security.isPlaintext()) {
            connection.pipeline().addLast(new PreAuthLimiter(session, tls));
        }
    }

    private PreAuthLimiter(ConnectionSession session, @Nullable SslHandler tls) {
        this.session = session;
        this.tls = tls;
        security = session.authenticator().listener();
        bytesLeft = security.get(SecuritySettings.MAX_AUTHENTICATION_BYTES);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        int timeoutMs = security.get(SecuritySettings.AUTHENTICATION_TIMEOUT_MS);
        var deadline = context.executor()
                .schedule(
                        () -> reject(context, "it has not authenticated within " + timeoutMs + " ms"),
                        timeoutMs,
                        MILLISECONDS);
        context.channel().closeFuture().addListener(closed -> deadline.cancel(false));
        session.authenticated().thenRun(() -> {
            deadline.cancel(false);
            if (!context.isRemoved() && !isRejected) {
                context.pipeline().remove(this);
            }
            scheduleCredentialChecks(context.channel());
        });
        if (tls != null) {
            tls.handshakeFuture().addListener(handshake -> onHandshake(context, handshake.cause()));
        }
    }

    /** A request that carries a password may be large, so bytes beyond the limit wait for the password check. */
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        var bytes = (ByteBuf) message;
        int allowed = isRejected ? 0 : Math.min(bytesLeft, bytes.readableBytes());
        bytesLeft -= allowed;
        if (allowed > 0) {
            context.fireChannelRead(bytes.readRetainedSlice(allowed));
        }
        if (!bytes.isReadable() || isRejected) {
            bytes.release();
        } else if (session.authenticated().isDone()) {
            context.fireChannelRead(bytes);
        } else {
            held.add(bytes);
            context.channel().config().setAutoRead(false);
            session.lastCheck().thenRun(() -> {
                if (!session.authenticated().isDone()) {
                    reject(context, "it has sent more than sasl.server.max.receive.size without authenticating");
                }
            });
        }
    }

    /** Suppressed while bytes are held, since later handlers would respond by reading more. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (held.isEmpty()) {
            context.fireChannelReadComplete();
        }
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        if (held.isEmpty() || isRejected || !context.channel().isActive()) {
            held.forEach(ByteBuf::release);
            return;
        }
        context.channel().config().setAutoRead(true);
        held.forEach(context::fireChannelRead);
        context.fireChannelReadComplete();
    }

    private void onHandshake(ChannelHandlerContext context, @Nullable Throwable failure) {
        if (failure == null) {
            isRejected |= !session.onConnected(requireNonNull(tls).engine().getSession())
                    .isOk();
            if (isRejected) {
                context.close();
            }
            return;
        }
        // A health probe that connects and disconnects is not logged.
        String reason = HandshakeFailures.ofTls(failure);
        if (reason != null) {
            reject(context, "TLS failed: " + reason);
        }
    }

    private void reject(ChannelHandlerContext context, String reason) {
        if (!isRejected) {
            isRejected = true;
            session.logFailure(reason);
            context.close();
        }
    }

    /** gRPC and HTTP cannot re-authenticate (KIP-368), so the session's credentials are checked periodically. */
    private void scheduleCredentialChecks(Channel connection) {
        if (session.lifetimeMs() == 0 || !connection.isActive()) {
            return;
        }
        var check = connection
                .eventLoop()
                .scheduleWithFixedDelay(
                        () -> {
                            if (!session.isCurrent()) {
                                session.logFailure("the password that it authenticated with has changed");
                                // Bypasses gRPC's handlers, which would let open streams continue.
                                connection.pipeline().firstContext().close();
                            }
                        },
                        session.lifetimeMs(),
                        session.lifetimeMs(),
                        MILLISECONDS);
        connection.closeFuture().addListener(closed -> check.cancel(false));
    }
}
