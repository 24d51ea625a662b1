package io.millrace.net;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Settings;

/**
 * Lets a server send HTTP/2 frames of more than 16 KiB, which saves the overhead of many small frames. gRPC has
 * no option for that, so this handler writes a SETTINGS frame through gRPC's HTTP/2 encoder.
 */
public final class LargeFrameHandler extends ChannelInboundHandlerAdapter {
    private static final int MAX_FRAME_BYTES = 1 << 20;

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        context.fireChannelRead(bytes);
        ChannelHandlerContext grpc = context.pipeline().context(Http2ConnectionHandler.class);
        if (grpc != null && context.channel().isActive()) {
            var http2 = (Http2ConnectionHandler) grpc.handler();
            // By default, Netty joins the reads that make up a frame by copying them.
            http2.setCumulator(ByteToMessageDecoder.COMPOSITE_CUMULATOR);
            http2.encoder().writeSettings(grpc, new Http2Settings().maxFrameSize(MAX_FRAME_BYTES), grpc.newPromise());
            grpc.flush();
            context.pipeline().remove(this);
        }
    }
}
