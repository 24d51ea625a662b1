package io.millrace.runtime.net;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.SslHandler;
import java.util.List;

/**
 * The first bytes of a replication connection, inside TLS and before SASL: {@code SHRD} and an int32. They ask the leader
 * to serve the connection on that shard's thread, which spares each write two hand-offs for each follower. gRPC cannot
 * move a connection once it has begun.
 */
public final class ShardHint {
    private static final int MAGIC = 'S' << 24 | 'H' << 16 | 'R' << 8 | 'D';

    private ShardHint() {}

    /** For a channel that has its TLS and SASL handlers, and has not written yet. */
    static void send(Channel channel, int shard) {
        var writer = new ChannelOutboundHandlerAdapter() {
            @Override
            public void write(ChannelHandlerContext context, Object first, ChannelPromise promise) {
                context.write(context.alloc()
                        .buffer(2 * Integer.BYTES)
                        .writeInt(MAGIC)
                        .writeInt(shard));
                context.write(first, promise);
                context.pipeline().remove(this);
            }
        };
        ChannelHandlerContext tls = channel.pipeline().context(SslHandler.class);
        if (tls == null) {
            channel.pipeline().addFirst(writer);
        } else {
            channel.pipeline().addAfter(tls.name(), null, writer);
        }
    }

    /** A handler that moves its connection as a hint asks, if the connection is on one of these loops, and then removes itself. */
    public static ChannelHandler reader(List<EventLoop> shards) {
        return new ByteToMessageDecoder() {
            private boolean isMoving;

            @Override
            protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
                if (isMoving || in.readableBytes() < Integer.BYTES) {
                    return;
                }
                if (in.getInt(in.readerIndex()) != MAGIC) {
                    context.pipeline().remove(this);
                } else if (in.readableBytes() >= 2 * Integer.BYTES) {
                    EventLoop target =
                            shards.get(Math.floorMod(in.skipBytes(Integer.BYTES).readInt(), shards.size()));
                    if (target.inEventLoop()
                            || !shards.contains(context.channel().eventLoop())) {
                        context.pipeline().remove(this);
                    } else {
                        isMoving = true;
                        move(context, target);
                    }
                }
            }
        };
    }

    private static void move(ChannelHandlerContext context, EventLoop target) {
        Channel channel = context.channel();
        channel.config().setAutoRead(false);
        channel.deregister()
                .addListener(left -> target.register(channel).addListener(arrived -> {
                    if (!arrived.isSuccess()) {
                        channel.close();
                    } else if (!context.isRemoved()) {
                        channel.config().setAutoRead(true);
                        channel.pipeline().remove(context.handler());
                    }
                }));
    }
}
