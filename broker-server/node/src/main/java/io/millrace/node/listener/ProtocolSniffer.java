package io.millrace.node.listener;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds a connection's first bytes until its protocol's handlers are in place, then passes the bytes on and removes
 * itself.
 */
final class ProtocolSniffer extends ByteToMessageDecoder {
    private static final Logger LOG = LoggerFactory.getLogger(ProtocolSniffer.class);

    /** Adds the protocol's handlers behind the sniffer, then runs {@code done} on the connection's loop. */
    interface Router {
        void route(WireProtocol protocol, Runnable done);
    }

    private final Router router;
    private final long timeoutMs;
    private @Nullable Future<?> deadline;
    private boolean routed;

    ProtocolSniffer(Router router, long timeoutMs) {
        this.router = router;
        this.timeoutMs = timeoutMs;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        if (timeoutMs > 0) {
            deadline = context.executor().schedule(() -> context.close(), timeoutMs, TimeUnit.MILLISECONDS);
        }
    }

    @Override
    protected void handlerRemoved0(ChannelHandlerContext context) {
        if (deadline != null) {
            deadline.cancel(false);
        }
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (!routed && in.readableBytes() >= WireProtocol.PREFIX_BYTES) {
            routed = true;
            context.channel().config().setAutoRead(false);
            router.route(WireProtocol.of(in), () -> {
                if (!context.isRemoved()) {
                    context.channel().config().setAutoRead(true);
                    context.pipeline().remove(this);
                }
            });
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        LOG.debug("A connection failed before it had said anything", cause);
        context.close();
    }
}
