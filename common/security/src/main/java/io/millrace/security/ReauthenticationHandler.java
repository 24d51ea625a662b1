package io.millrace.security;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.nio.ByteBuffer;

/** Runs a {@link Reauthentication} between the socket and gRPC's handlers. */
final class ReauthenticationHandler extends ChannelInboundHandlerAdapter {
    private final Reauthentication reauthentication;

    ReauthenticationHandler(Reauthentication reauthentication) {
        this.reauthentication = reauthentication;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        reauthentication.start(
                context.executor(), bytes -> context.writeAndFlush(Unpooled.wrappedBuffer(bytes)), context::close);
        context.channel().closeFuture().addListener(closed -> reauthentication.stop());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        for (ByteBuffer bytes : ((ByteBuf) message).nioBuffers()) {
            reauthentication.onRead(bytes);
        }
        context.fireChannelRead(message);
    }
}
