package io.millrace.metadata.ratis.net;

import io.millrace.security.Reauthentication;
import java.nio.ByteBuffer;
import org.apache.ratis.thirdparty.io.netty.buffer.ByteBuf;
import org.apache.ratis.thirdparty.io.netty.buffer.Unpooled;
import org.apache.ratis.thirdparty.io.netty.channel.ChannelHandlerContext;
import org.apache.ratis.thirdparty.io.netty.channel.ChannelInboundHandlerAdapter;

/** Runs a {@link Reauthentication} on Ratis's shaded copy of Netty. */
final class ShadedReauthenticationHandler extends ChannelInboundHandlerAdapter {
    private final Reauthentication reauthentication;

    ShadedReauthenticationHandler(Reauthentication reauthentication) {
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
