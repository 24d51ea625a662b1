package io.millrace.core.coordinator;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Writes and reads the fields of keys and values in Kafka's layouts, which are big-endian. */
public final class RecordFields {
    private static final int MAX_BYTES_PER_CHAR = 3;

    private ByteBuffer out = ByteBuffer.allocate(64);

    /** Whether the string's UTF-8 is short enough for a 16-bit length. */
    public static boolean fits(@Nullable String text) {
        return text == null
                || text.length() <= Short.MAX_VALUE / MAX_BYTES_PER_CHAR
                || text.getBytes(UTF_8).length <= Short.MAX_VALUE;
    }

    public static String string(ByteBuffer in) {
        return new String(take(in, in.getShort()), UTF_8);
    }

    public static @Nullable String nullableString(ByteBuffer in) {
        short length = in.getShort();
        return length < 0 ? null : new String(take(in, length), UTF_8);
    }

    public static String compactString(ByteBuffer in) {
        int length = varint(in) - 1;
        return length == 0 ? "" : new String(take(in, length), UTF_8);
    }

    public static byte[] bytes(ByteBuffer in) {
        return take(in, in.getInt());
    }

    public static int varint(ByteBuffer in) {
        int value = 0;
        byte next;
        int shift = 0;
        do {
            next = in.get();
            value |= (next & 0x7F) << shift;
            shift += 7;
        } while (next < 0);
        return value;
    }

    public RecordFields int16(int value) {
        room(Short.BYTES).putShort((short) value);
        return this;
    }

    public RecordFields int32(int value) {
        room(Integer.BYTES).putInt(value);
        return this;
    }

    public RecordFields int64(long value) {
        room(Long.BYTES).putLong(value);
        return this;
    }

    public RecordFields unsignedVarint(int value) {
        int rest = value;
        for (; (rest & ~0x7F) != 0; rest >>>= 7) {
            room(1).put((byte) (rest | 0x80));
        }
        room(1).put((byte) rest);
        return this;
    }

    /** Writes a nullable string with a 16-bit length. The string must {@link #fits fit}. */
    public RecordFields text(@Nullable String text) {
        if (text == null) {
            return int16(-1);
        }
        byte[] encoded = text.getBytes(UTF_8);
        return int16(encoded.length).raw(encoded);
    }

    public RecordFields compactText(String text) {
        byte[] encoded = text.getBytes(UTF_8);
        return unsignedVarint(encoded.length + 1).raw(encoded);
    }

    public RecordFields sized(byte[] bytes) {
        return int32(bytes.length).raw(bytes);
    }

    RecordFields raw(byte[] bytes) {
        room(bytes.length).put(bytes);
        return this;
    }

    public byte[] toArray() {
        return Arrays.copyOf(out.array(), out.position());
    }

    private ByteBuffer room(int bytes) {
        if (out.remaining() < bytes) {
            out = ByteBuffer.allocate(2 * (out.position() + bytes)).put(out.flip());
        }
        return out;
    }

    private static byte[] take(ByteBuffer in, int length) {
        if (length < 0 || length > in.remaining()) {
            throw new IllegalArgumentException(
                    "a field has length " + length + ", but " + in.remaining() + " bytes remain");
        }
        var bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }
}
