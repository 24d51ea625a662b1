package io.millrace.node;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.core.security.ListenerTls;
import io.millrace.core.security.Protection;
import io.millrace.core.security.Session;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.security.Rejections;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandler;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Gives a connection little time and few bytes until it has signed in, whatever protocol it speaks. Then it leaves. */
final class Vestibule extends ChannelInboundHandlerAdapter {
    private final Session session;
    private final @Nullable SslHandler tls;
    private final Protection protection;
    private final Queue<ByteBuf> held = new ArrayDeque<>(0);
    private int bytesLeft;
    private boolean isTurnedAway;

    /** Puts what the listener asks for around the handlers that a new connection has so far. */
    static void protect(Channel connection, Session session) {
        Protection protection = session.gate().protection();
        ListenerTls keys = protection.tls();
        SslHandler tls = keys == null ? null : keys.server().context().newHandler(connection.alloc());
        if (tls == null) {
            session.onConnected(null);
        } else {
            tls.setHandshakeTimeoutMillis(0); // The vestibule has one deadline for TLS and SASL together.
            connection.pipeline().addFirst(tls);
        }
        if (!protection.isAbsent()) {
            connection.pipeline().addLast(new Vestibule(session, tls));
        }
    }

    private Vestibule(Session session, @Nullable SslHandler tls) {
        this.session = session;
        this.tls = tls;
        protection = session.gate().protection();
        bytesLeft = protection.get(SecuritySettings.MAX_SIGN_IN_BYTES);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        int patienceMs = protection.get(SecuritySettings.SIGN_IN_TIMEOUT_MS);
        var deadline = context.executor()
                .schedule(
                        () -> turnAway(context, "it has not signed in within " + patienceMs + " ms"),
                        patienceMs,
                        MILLISECONDS);
        context.channel().closeFuture().addListener(closed -> deadline.cancel(false));
        session.signedIn().thenRun(() -> {
            deadline.cancel(false);
            if (!context.isRemoved() && !isTurnedAway) {
                context.pipeline().remove(this);
            }
            checkLater(context.channel());
        });
        if (tls != null) {
            tls.handshakeFuture().addListener(handshake -> onHandshake(context, handshake.cause()));
        }
    }

    /** What comes with the password may be long, so only the start of it is passed on until that has been checked. */
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        var bytes = (ByteBuf) message;
        int allowed = isTurnedAway ? 0 : Math.min(bytesLeft, bytes.readableBytes());
        bytesLeft -= allowed;
        if (allowed > 0) {
            context.fireChannelRead(bytes.readRetainedSlice(allowed));
        }
        if (!bytes.isReadable() || isTurnedAway) {
            bytes.release();
        } else if (session.signedIn().isDone()) {
            context.fireChannelRead(bytes);
        } else {
            held.add(bytes);
            context.channel().config().setAutoRead(false);
            session.lastCheck().thenRun(() -> {
                if (!session.signedIn().isDone()) {
                    turnAway(context, "it has sent more than sasl.server.max.receive.size without signing in");
                }
            });
        }
    }

    /** The handlers behind would answer it by asking for more. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (held.isEmpty()) {
            context.fireChannelReadComplete();
        }
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        if (held.isEmpty() || isTurnedAway || !context.channel().isActive()) {
            held.forEach(ByteBuf::release);
            return;
        }
        context.channel().config().setAutoRead(true);
        held.forEach(context::fireChannelRead);
        context.fireChannelReadComplete();
    }

    private void onHandshake(ChannelHandlerContext context, @Nullable Throwable failure) {
        if (failure == null) {
            isTurnedAway |= !session.onConnected(requireNonNull(tls).engine().getSession())
                    .isOk();
            if (isTurnedAway) {
                context.close();
            }
            return;
        }
        // A probe that connects and leaves is not worth a line.
        String reason = Rejections.ofTls(failure);
        if (reason != null) {
            turnAway(context, "TLS failed: " + reason);
        }
    }

    private void turnAway(ChannelHandlerContext context, String reason) {
        if (!isTurnedAway) {
            isTurnedAway = true;
            session.gate().complain(session.host(), reason);
            context.close();
        }
    }

    /** gRPC and HTTP have no way to sign in again, so what they signed in with is checked again instead. */
    private void checkLater(Channel connection) {
        if (session.lifetimeMs() == 0 || !connection.isActive()) {
            return;
        }
        var check = connection
                .eventLoop()
                .scheduleWithFixedDelay(
                        () -> {
                            if (!session.isCurrent()) {
                                session.gate()
                                        .complain(session.host(), "the password that it signed in with has changed");
                                // Past gRPC's handlers, which would let open streams run on.
                                connection.pipeline().firstContext().close();
                            }
                        },
                        session.lifetimeMs(),
                        session.lifetimeMs(),
                        MILLISECONDS);
        connection.closeFuture().addListener(closed -> check.cancel(false));
    }
}
