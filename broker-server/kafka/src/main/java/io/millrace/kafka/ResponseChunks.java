package io.millrace.kafka;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.stream.ChunkedInput;

/**
 * Feeds a large buffer to TLS in chunks. TLS would otherwise encrypt it all at once, into memory that is not counted.
 */
final class ResponseChunks implements ChunkedInput<ByteBuf> {
    static final int CHUNK_BYTES = 256 << 10;

    private final ByteBuf piece;
    private final int length;
    private boolean isClosed;

    /** Takes ownership of the piece. */
    ResponseChunks(ByteBuf piece) {
        this.piece = piece;
        this.length = piece.readableBytes();
    }

    @Override
    public ByteBuf readChunk(ByteBufAllocator allocator) {
        return piece.readRetainedSlice(Math.min(CHUNK_BYTES, piece.readableBytes()));
    }

    @SuppressWarnings("deprecation") // The interface still asks for it.
    @Override
    public ByteBuf readChunk(ChannelHandlerContext context) {
        return readChunk(context.alloc());
    }

    @Override
    public boolean isEndOfInput() {
        return !piece.isReadable();
    }

    @Override
    public long length() {
        return length;
    }

    @Override
    public long progress() {
        return (long) length - piece.readableBytes();
    }

    @Override
    public void close() {
        if (!isClosed) {
            isClosed = true;
            piece.release();
        }
    }
}
