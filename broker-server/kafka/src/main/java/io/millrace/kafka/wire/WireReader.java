package io.millrace.kafka.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads one frame, trusting none of its lengths. Any malformed input throws {@link ProtocolException}. Where
 * {@code compact} is set (KIP-482), a length is a varint that holds the length plus one, so that zero can mean null.
 */
public final class WireReader {
    /** A byte on the wire can become an object, so the frame's size alone does not bound the heap that it takes. */
    static final int MAX_HEAP_BYTES = 16 * 1024 * 1024;

    /** An estimate for the element's own object, and for those that handling it and its part of the response need. */
    static final int HEAP_BYTES_PER_ELEMENT = 256;

    private final ByteBuffer frame;
    private final long maxHeapBytes;
    private long heapBytes;

    public WireReader(ByteBuffer frame) {
        this(frame, MAX_HEAP_BYTES);
    }

    public WireReader(ByteBuffer frame, long maxHeapBytes) {
        this.maxHeapBytes = maxHeapBytes;
        this.frame = frame;
    }

    /** An estimate of the memory that what has been read stands for, apart from the frame. */
    public long heapBytes() {
        return heapBytes;
    }

    public boolean bool() {
        return int8() != 0;
    }

    public byte int8() {
        return frame.get(take(Byte.BYTES));
    }

    public short int16() {
        return frame.getShort(take(Short.BYTES));
    }

    public int uint16() {
        return Short.toUnsignedInt(int16());
    }

    public int int32() {
        return frame.getInt(take(Integer.BYTES));
    }

    public long uint32() {
        return Integer.toUnsignedLong(int32());
    }

    public long int64() {
        return frame.getLong(take(Long.BYTES));
    }

    public double float64() {
        return Double.longBitsToDouble(int64());
    }

    public UUID uuid() {
        return new UUID(int64(), int64());
    }

    public String string(boolean compact) {
        return present(nullableString(compact));
    }

    public @Nullable String nullableString(boolean compact) {
        int length = compact ? unsignedVarint() - 1 : int16();
        if (length > Short.MAX_VALUE) {
            throw new ProtocolException("a string claims " + length + " bytes");
        }
        return length < 0 ? null : new String(copy(length), UTF_8);
    }

    public byte[] bytes(boolean compact) {
        return present(nullableBytes(compact));
    }

    public byte @Nullable [] nullableBytes(boolean compact) {
        int length = length(compact);
        return length < 0 ? null : copy(length);
    }

    public ByteBuffer records(boolean compact) {
        return present(nullableRecords(compact));
    }

    /** A slice, which is valid only as long as the frame is. */
    public @Nullable ByteBuffer nullableRecords(boolean compact) {
        int length = length(compact);
        return length < 0 ? null : frame.slice(take(length), length);
    }

    public <T> List<T> array(boolean compact, Supplier<T> element) {
        return present(nullableArray(compact, element));
    }

    public <T> @Nullable List<T> nullableArray(boolean compact, Supplier<T> element) {
        int count = length(compact);
        if (count < 0) {
            return null;
        }
        require(count);
        spendHeap((long) count * HEAP_BYTES_PER_ELEMENT);
        var elements = new ArrayList<T>(count);
        for (int i = 0; i < count; i++) {
            elements.add(element.get());
        }
        return elements;
    }

    /** Reads the marker ahead of a nullable struct. */
    public boolean isPresent() {
        return int8() >= 0;
    }

    public void skipTaggedFields() {
        taggedFields(tag -> {});
    }

    /** {@code field} is given each tag, and can read no further than that field's end. What it leaves is skipped. */
    public void taggedFields(IntConsumer field) {
        int count = unsignedVarint();
        spendHeap((long) count * HEAP_BYTES_PER_ELEMENT);
        for (int i = 0; i < count; i++) {
            int tag = unsignedVarint();
            int size = unsignedVarint();
            require(size);
            int frameEnd = frame.limit();
            frame.limit(frame.position() + size);
            field.accept(tag);
            frame.position(frame.limit()).limit(frameEnd);
        }
    }

    private int length(boolean compact) {
        return compact ? unsignedVarint() - 1 : int32();
    }

    private int unsignedVarint() {
        long value = 0;
        for (int shift = 0; shift < Integer.SIZE; shift += 7) {
            byte next = int8();
            value |= (next & 0x7FL) << shift;
            if (next >= 0 && value <= Integer.MAX_VALUE) {
                return (int) value;
            }
        }
        throw new ProtocolException("a varint is too large");
    }

    private byte[] copy(int length) {
        int position = take(length);
        spendHeap(length);
        byte[] copy = new byte[length];
        frame.get(position, copy);
        return copy;
    }

    /** Moves past the bytes, and returns the position of the first. */
    private int take(int count) {
        require(count);
        int position = frame.position();
        frame.position(position + count);
        return position;
    }

    private void require(int count) {
        if (count > frame.remaining()) {
            throw new ProtocolException("a field needs " + count + " bytes, but " + frame.remaining() + " are left");
        }
    }

    private void spendHeap(long bytes) {
        heapBytes += bytes;
        if (heapBytes > maxHeapBytes) {
            throw new ProtocolException("its lists and strings would take more than " + maxHeapBytes + " bytes");
        }
    }

    private static <T> T present(@Nullable T value) {
        if (value == null) {
            throw new ProtocolException("a field that cannot be null is null");
        }
        return value;
    }
}
