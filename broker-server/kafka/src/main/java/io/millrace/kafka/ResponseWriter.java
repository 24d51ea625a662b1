package io.millrace.kafka;

import io.millrace.kafka.wire.SegmentRegion;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelProgressiveFuture;
import io.netty.channel.ChannelProgressiveFutureListener;
import io.netty.channel.ChannelProgressivePromise;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.stream.ChunkedWriteHandler;
import io.netty.util.ReferenceCounted;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes responses to the socket. It closes a connection that stops reading, since unsent records pin log segments. */
final class ResponseWriter implements ChannelProgressiveFutureListener {
    private static final Logger LOG = LoggerFactory.getLogger(ResponseWriter.class);

    private final Channel channel;
    private final DeadlineTimer stallTimer;
    private final long maxStallMs;
    private final boolean isEncrypted;
    private int unsentPieces;
    private int unsentRegions;
    private boolean needsFlush;

    ResponseWriter(Channel channel, Loop loop, long maxStallMs) {
        this.channel = channel;
        isEncrypted = channel.pipeline().get(SslHandler.class) != null;
        if (isEncrypted) {
            channel.pipeline().addLast(new ChunkedWriteHandler());
        }
        this.maxStallMs = maxStallMs;
        stallTimer = new DeadlineTimer(loop, () -> {
            if (unsentPieces > 0) {
                LOG.info(
                        "Closing the connection from {}: it has read nothing for {} ms",
                        channel.remoteAddress(),
                        maxStallMs);
                channel.close();
            }
        });
        channel.closeFuture().addListener(closed -> stallTimer.close());
    }

    /** {@code afterwards} runs once the socket has taken the last piece, or never will. */
    void write(List<ReferenceCounted> pieces, ChannelFutureListener afterwards) {
        if (unsentPieces == 0) {
            stallTimer.set(maxStallMs);
        }
        unsentPieces += pieces.size();
        needsFlush = true;
        for (int i = 0; i < pieces.size(); i++) {
            ChannelProgressivePromise sent = channel.newProgressivePromise().addListener(this);
            if (i == pieces.size() - 1) {
                sent.addListener(afterwards);
            }
            ReferenceCounted piece = pieces.get(i);
            if (piece instanceof SegmentRegion) {
                unsentRegions++;
                sent.addListener(done -> onRegionSent());
            }
            channel.write(
                    isEncrypted && piece instanceof ByteBuf bytes && bytes.readableBytes() > ResponseChunks.CHUNK_BYTES
                            ? new ResponseChunks(bytes)
                            : piece,
                    sent);
        }
    }

    /** Netty does not count a file region towards its write buffer's limit. */
    boolean hasRoom() {
        return unsentRegions == 0 && channel.isWritable();
    }

    private void onRegionSent() {
        if (--unsentRegions == 0) {
            channel.pipeline().fireChannelWritabilityChanged();
        }
    }

    boolean isEncrypted() {
        return isEncrypted;
    }

    void flush() {
        if (needsFlush) {
            needsFlush = false;
            channel.flush();
        }
    }

    void closeWhenSent() {
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
    }

    @Override
    public void operationProgressed(ChannelProgressiveFuture piece, long sentBytes, long totalBytes) {
        stallTimer.set(maxStallMs);
    }

    @Override
    public void operationComplete(ChannelProgressiveFuture piece) {
        unsentPieces--;
        if (!piece.isSuccess()) {
            // The client would read the next response as the rest of this one.
            channel.close();
        }
    }
}
