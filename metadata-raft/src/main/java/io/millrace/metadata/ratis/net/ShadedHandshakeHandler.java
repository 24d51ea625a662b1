package io.millrace.metadata.ratis.net;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.security.Handshake;
import io.millrace.security.Reauthentication;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.CompletableFuture;
import javax.security.sasl.SaslException;
import org.apache.ratis.thirdparty.io.netty.buffer.ByteBuf;
import org.apache.ratis.thirdparty.io.netty.buffer.Unpooled;
import org.apache.ratis.thirdparty.io.netty.channel.ChannelDuplexHandler;
import org.apache.ratis.thirdparty.io.netty.channel.ChannelHandlerContext;
import org.apache.ratis.thirdparty.io.netty.channel.ChannelPromise;
import org.apache.ratis.thirdparty.io.netty.channel.PendingWriteQueue;
import org.jspecify.annotations.Nullable;

/** {@link io.millrace.security.HandshakeHandler} for Ratis's shaded copy of Netty. */
public class ShadedHandshakeHandler extends ChannelDuplexHandler {
    private final Handshake handshake;
    private final long failureDelayMs;
    private @Nullable PendingWriteQueue held;
    private boolean hasFailed;
    private boolean isWaiting;

    public ShadedHandshakeHandler(Handshake handshake, long failureDelayMs) {
        this.handshake = handshake;
        this.failureDelayMs = failureDelayMs;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        held = new PendingWriteQueue(context);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        context.fireChannelActive();
        advance(context, ByteBuffer.allocate(0));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        var bytes = (ByteBuf) message;
        ByteBuffer in = bytes.nioBuffer();
        if (!hasFailed && advance(context, in) && in.hasRemaining()) {
            context.fireChannelRead(bytes.skipBytes(bytes.readableBytes() - in.remaining()));
        } else {
            bytes.release();
        }
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        requireNonNull(held).add(message, promise);
    }

    /** Does nothing, since a flush would send a failure response before its delay is over. */
    @Override
    public void flush(ChannelHandlerContext context) {}

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        requireNonNull(held).removeAndFailAll(new ClosedChannelException());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.fireExceptionCaught(cause);
        context.close();
    }

    private void resumeAfter(@Nullable CompletableFuture<?> step, ChannelHandlerContext context) {
        if (step != null && !isWaiting) {
            isWaiting = true;
            step.whenCompleteAsync(
                    (result, failure) -> {
                        isWaiting = false;
                        if (!hasFailed
                                && !context.isRemoved()
                                && context.channel().isActive()) {
                            advance(context, ByteBuffer.allocate(0));
                        }
                    },
                    context.executor());
        }
    }

    private boolean advance(ChannelHandlerContext context, ByteBuffer in) {
        try {
            boolean isDone = handshake.advance(in, bytes -> context.write(Unpooled.wrappedBuffer(bytes)));
            if (isDone) {
                requireNonNull(held).removeAndWriteAll();
                Reauthentication reauthentication = handshake.reauthentication();
                if (reauthentication != null) {
                    context.pipeline()
                            .addAfter(context.name(), null, new ShadedReauthenticationHandler(reauthentication));
                }
                context.pipeline().remove(this);
            } else {
                resumeAfter(handshake.pendingStep(), context);
            }
            context.flush();
            return isDone;
        } catch (SaslException refusal) {
            hasFailed = true;
            context.executor()
                    .schedule(
                            () -> {
                                if (!context.isRemoved()) {
                                    context.flush();
                                    exceptionCaught(context, refusal);
                                }
                            },
                            failureDelayMs,
                            MILLISECONDS);
            return false;
        }
    }
}
