package io.millrace.kafka;

import io.millrace.kafka.wire.ProtocolException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Splits a byte stream into size-prefixed frames. Only a frame that spans several reads is copied. */
final class FrameDecoder {
    /** The API key, version and correlation id that every request starts with. */
    private static final int MIN_FRAME_BYTES = 8;

    /**
     * A client can claim any size for free, so the buffer is at most this multiple of the bytes that have arrived.
     * Growing the buffer then copies a seventh of the frame at worst, and usually nothing.
     */
    private static final int MAX_ROOM_PER_BYTE = 8;

    private final ByteBufAllocator allocator;
    private final int maxFrameBytes;
    private final IntPredicate mayAllocate;
    private final BooleanSupplier expectsBareToken;
    private int sizeBytesRead;
    private int size;
    private @Nullable ByteBuf partial;

    FrameDecoder(
            ByteBufAllocator allocator, int maxFrameBytes, IntPredicate mayAllocate, BooleanSupplier expectsBareToken) {
        this.expectsBareToken = expectsBareToken;
        this.mayAllocate = mayAllocate;
        this.allocator = allocator;
        this.maxFrameBytes = maxFrameBytes;
    }

    /** {@code frames} takes ownership of each frame, which comes without its size; {@code input} stays the caller's. */
    void read(ByteBuf input, Consumer<ByteBuf> frames) {
        while (readSize(input) && input.isReadable()) {
            ByteBuf frame =
                    partial == null && input.readableBytes() >= size ? input.readRetainedSlice(size) : gather(input);
            if (frame != null) {
                sizeBytesRead = 0;
                frames.accept(frame);
            }
        }
    }

    /** The size of the frame that is arriving, or 0. */
    int claimedBytes() {
        return sizeBytesRead == Integer.BYTES ? size : 0;
    }

    int heldBytes() {
        return partial == null ? 0 : partial.capacity();
    }

    void release() {
        if (partial != null) {
            partial.release();
            partial = null;
        }
    }

    private boolean readSize(ByteBuf input) {
        for (; sizeBytesRead < Integer.BYTES; sizeBytesRead++) {
            if (!input.isReadable()) {
                return false;
            }
            size = size << Byte.SIZE | input.readUnsignedByte();
        }
        if (size < (expectsBareToken.getAsBoolean() ? 1 : MIN_FRAME_BYTES) || size > maxFrameBytes) {
            throw new ProtocolException("its size, " + size + ", is not between " + MIN_FRAME_BYTES
                    + " and socket.request.max.bytes (" + maxFrameBytes + ")");
        }
        return true;
    }

    private @Nullable ByteBuf gather(ByteBuf input) {
        int held = partial == null ? 0 : partial.readableBytes();
        int arriving = Math.min(input.readableBytes(), size - held);
        ByteBuf frame = partial;
        if (frame == null || frame.writableBytes() < arriving) {
            int room = (int) Math.min(size, (long) MAX_ROOM_PER_BYTE * (held + arriving));
            if (!mayAllocate.test(room)) {
                throw new ProtocolException(
                        "its " + size + " bytes do not fit into the memory that is left for clients");
            }
            frame = allocator.directBuffer(room, room);
            if (partial != null) {
                frame.writeBytes(partial);
                partial.release();
            }
        }
        frame.writeBytes(input, arriving);
        boolean isWhole = frame.readableBytes() == size;
        partial = isWhole ? null : frame;
        return isWhole ? frame : null;
    }
}
