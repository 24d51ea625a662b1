package io.millrace.kafka.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.ReferenceCounted;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes one frame. Records, unless they are tiny, are not copied: the frame comes out in pieces, some of which wrap them. */
public final class WireWriter {
    /** Copying a few small batches costs less than passing a piece for each through Netty. */
    private static final int MAX_COPIED_BYTES = 2 << 10;

    private static final int MAX_COPYING_POSITION = 8 << 10;

    private record Splice(int position, ByteBuffer records) {}

    /** Is told each error code that is written, other than 0. */
    public interface ErrorListener {
        void onError(short code);
    }

    private final ByteBuf buffer;
    private final ErrorListener errors;
    private final List<Splice> splices = new ArrayList<>();
    private long splicedBytes;
    private int minThrottleMs = Integer.MIN_VALUE;

    /** {@code buffer} must be empty. It stays the caller's to release, unless {@link #finish} returns. */
    public WireWriter(ByteBuf buffer) {
        this(buffer, code -> {});
    }

    public WireWriter(ByteBuf buffer, ErrorListener errors) {
        this.buffer = buffer;
        this.errors = errors;
        buffer.writeInt(0);
    }

    /** Fills in the frame's size. Returns the pieces to send, in order, which between them own the buffer. */
    public List<ReferenceCounted> finish(Function<ByteBuffer, ReferenceCounted> wrapRecords) {
        buffer.setInt(0, Math.toIntExact(buffer.writerIndex() - Integer.BYTES + splicedBytes));
        if (splices.isEmpty()) {
            return List.of(buffer);
        }
        var pieces = new ArrayList<ReferenceCounted>(2 * splices.size() + 1);
        for (Splice splice : splices) {
            pieces.add(buffer.readRetainedSlice(splice.position() - buffer.readerIndex()));
            pieces.add(wrapRecords.apply(splice.records()));
        }
        pieces.add(buffer);
        return pieces;
    }

    public void bool(boolean value) {
        buffer.writeBoolean(value);
    }

    public void int8(byte value) {
        buffer.writeByte(value);
    }

    public void int16(short value) {
        buffer.writeShort(value);
    }

    /** Every error of every response passes here, at whatever depth, so no handler has to count its own. */
    public void errorCode(short code) {
        buffer.writeShort(code);
        if (code != 0) {
            errors.onError(code);
        }
    }

    /** Every response with a throttle time then reports at least this one, so no handler has to set it. */
    public void setMinThrottleMs(int throttleMs) {
        minThrottleMs = throttleMs;
    }

    public void throttleTimeMs(int value) {
        buffer.writeInt(Math.max(value, minThrottleMs));
    }

    public void uint16(int value) {
        buffer.writeShort(value);
    }

    public void int32(int value) {
        buffer.writeInt(value);
    }

    public void uint32(long value) {
        buffer.writeInt((int) value);
    }

    public void int64(long value) {
        buffer.writeLong(value);
    }

    public void float64(double value) {
        buffer.writeDouble(value);
    }

    public void uuid(UUID value) {
        buffer.writeLong(value.getMostSignificantBits()).writeLong(value.getLeastSignificantBits());
    }

    public void unsignedVarint(int value) {
        int rest = value;
        while ((rest & ~0x7F) != 0) {
            buffer.writeByte(rest | 0x80);
            rest >>>= 7;
        }
        buffer.writeByte(rest);
    }

    public void string(@Nullable String value, boolean compact) {
        int length = value == null ? -1 : ByteBufUtil.utf8Bytes(value);
        if (length > Short.MAX_VALUE) {
            // A client's string that was not valid UTF-8 grows when it is echoed, through replacement characters.
            throw new ProtocolException("the response would hold a string of " + length + " bytes");
        }
        if (compact) {
            unsignedVarint(length + 1);
        } else {
            buffer.writeShort(length);
        }
        if (value != null) {
            ByteBufUtil.reserveAndWriteUtf8(buffer, value, length);
        }
    }

    public void bytes(byte @Nullable [] value, boolean compact) {
        length(value == null ? -1 : value.length, compact);
        if (value != null) {
            buffer.writeBytes(value);
        }
    }

    /** The bytes must stay valid until the frame has been sent. */
    public void records(@Nullable ByteBuffer value, boolean compact) {
        length(value == null ? -1 : value.remaining(), compact);
        if (value != null && value.remaining() <= MAX_COPIED_BYTES && buffer.writerIndex() <= MAX_COPYING_POSITION) {
            buffer.writeBytes(value.duplicate());
        } else if (value != null && value.hasRemaining()) {
            splices.add(new Splice(buffer.writerIndex(), value));
            splicedBytes += value.remaining();
        }
    }

    public <T> void array(@Nullable List<T> elements, boolean compact, Consumer<T> element) {
        length(elements == null ? -1 : elements.size(), compact);
        if (elements != null) {
            elements.forEach(element);
        }
    }

    /** A marker goes ahead of the struct, but only in the versions where it may be null. */
    public void nullableStruct(@Nullable Message struct, boolean mayBeNull, int version) {
        checked(struct, mayBeNull, "a struct");
        if (mayBeNull) {
            buffer.writeByte(struct == null ? -1 : 1);
        }
        if (struct != null) {
            struct.write(this, version);
        }
    }

    /** The size goes ahead of the value but is known only after it, so the value is moved. Such fields are small. */
    public void taggedField(int tag, Runnable value) {
        unsignedVarint(tag);
        int start = buffer.writerIndex();
        int earlierSplices = splices.size();
        value.run();
        if (splices.size() > earlierSplices) {
            throw new IllegalStateException("records cannot be sent inside a tagged field");
        }
        byte[] written = ByteBufUtil.getBytes(buffer, start, buffer.writerIndex() - start);
        buffer.writerIndex(start);
        unsignedVarint(written.length);
        buffer.writeBytes(written);
    }

    public static <T> @Nullable T checked(@Nullable T value, boolean mayBeNull, String field) {
        if (value == null && !mayBeNull) {
            throw new IllegalStateException(field + " cannot be null in this version");
        }
        return value;
    }

    private void length(int length, boolean compact) {
        if (compact) {
            unsignedVarint(length + 1);
        } else {
            buffer.writeInt(length);
        }
    }
}
