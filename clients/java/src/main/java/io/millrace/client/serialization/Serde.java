package io.millrace.client.serialization;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** A serializer and its deserializer. Those made here write the same bytes as Kafka's. */
public interface Serde<T> extends Serializer<T>, Deserializer<T> {
    static <T> Serde<T> of(Function<T, byte[]> toBytes, Function<byte[], T> fromBytes) {
        return new Serde<>() {
            @Override
            public byte[] serialize(String topic, T value) {
                return toBytes.apply(value);
            }

            @Override
            public T deserialize(String topic, byte[] bytes) {
                return fromBytes.apply(bytes);
            }
        };
    }

    static Serde<byte[]> bytes() {
        return of(bytes -> bytes, bytes -> bytes);
    }

    /** In UTF-8. */
    static Serde<String> strings() {
        return of(text -> text.getBytes(UTF_8), bytes -> new String(bytes, UTF_8));
    }

    /** Like all numbers here, big-endian and of a fixed size. */
    static Serde<Short> shorts() {
        return fixed("short", Short.BYTES, ByteBuffer::putShort, ByteBuffer::getShort);
    }

    static Serde<Integer> integers() {
        return fixed("integer", Integer.BYTES, ByteBuffer::putInt, ByteBuffer::getInt);
    }

    static Serde<Long> longs() {
        return fixed("long", Long.BYTES, ByteBuffer::putLong, ByteBuffer::getLong);
    }

    static Serde<Float> floats() {
        return fixed("float", Float.BYTES, ByteBuffer::putFloat, ByteBuffer::getFloat);
    }

    static Serde<Double> doubles() {
        return fixed("double", Double.BYTES, ByteBuffer::putDouble, ByteBuffer::getDouble);
    }

    /** As text. */
    static Serde<UUID> uuids() {
        return of(id -> id.toString().getBytes(UTF_8), bytes -> UUID.fromString(new String(bytes, UTF_8)));
    }

    /** Plain Protobuf messages, as in {@code Serde.protobuf(Order.parser())}. */
    static <T extends MessageLite> Serde<T> protobuf(Parser<T> parser) {
        return of(MessageLite::toByteArray, bytes -> {
            try {
                return parser.parseFrom(bytes);
            } catch (InvalidProtocolBufferException e) {
                throw new IllegalArgumentException("The bytes are not such a Protobuf message: " + e.getMessage(), e);
            }
        });
    }

    private static <T> Serde<T> fixed(
            String type, int size, BiConsumer<ByteBuffer, T> put, Function<ByteBuffer, T> get) {
        return of(
                number -> {
                    ByteBuffer bytes = ByteBuffer.allocate(size);
                    put.accept(bytes, number);
                    return bytes.array();
                },
                bytes -> {
                    if (bytes.length != size) {
                        throw new IllegalArgumentException(
                                "One " + type + " takes " + size + " bytes, not " + bytes.length);
                    }
                    return get.apply(ByteBuffer.wrap(bytes));
                });
    }
}
