package io.millrace.kafka.wire;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.types.BoundField;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.Struct;
import org.apache.kafka.common.protocol.types.TaggedFields;
import org.apache.kafka.common.protocol.types.Type;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Valid messages with random contents, laid out by kafka-clients from its own description of each version. */
final class RandomMessages {
    private final Random random;

    RandomMessages(Random random) {
        this.random = random;
    }

    byte[] encode(Schema schema) {
        Struct struct = struct(schema);
        ByteBuffer bytes = ByteBuffer.allocate(schema.sizeOf(struct));
        schema.write(bytes, struct);
        return bytes.array();
    }

    private Struct struct(Schema schema) {
        var struct = new Struct(schema);
        for (BoundField field : schema.fields()) {
            struct.set(field, value(field.def.type));
        }
        return struct;
    }

    private Object value(Type type) {
        if (type.isNullable() && random.nextInt(4) == 0) {
            return null;
        }
        if (type instanceof Schema schema) {
            return struct(schema);
        }
        if (type instanceof TaggedFields tagged) {
            return tags(tagged);
        }
        if (type.isArray()) {
            return Stream.generate(() -> value(type.arrayElementType().orElseThrow()))
                    .limit(random.nextInt(3))
                    .toArray();
        }
        return primitive(type.toString().replace("COMPACT_", "").replace("NULLABLE_", ""));
    }

    private Object primitive(String typeName) {
        return switch (typeName) {
            case "BOOLEAN" -> random.nextBoolean();
            case "INT8" -> (byte) number();
            case "INT16" -> (short) number();
            case "UINT16" -> (int) number() & 0xFFFF;
            case "INT32" -> (int) number();
            case "INT64" -> number();
            case "FLOAT64" -> random.nextDouble();
            case "UUID" -> random.nextBoolean() ? Uuid.ZERO_UUID : new Uuid(number(), number());
            case "STRING" -> "aé数🙂".repeat(random.nextInt(3)) + "x".repeat(random.nextInt(2) * random.nextInt(300));
            case "BYTES" -> bytes();
            case "RECORDS" -> MemoryRecords.readableRecords(bytes());
            default -> throw new IllegalArgumentException(typeName);
        };
    }

    private Map<Integer, Object> tags(TaggedFields tagged) {
        var values = new TreeMap<Integer, Object>();
        tagged.fields().forEach((tag, field) -> {
            if (random.nextBoolean()) {
                values.put(tag, value(field.type));
            }
        });
        return values;
    }

    /** Often 0 or -1, which are the usual defaults. */
    private long number() {
        return random.nextBoolean() ? random.nextLong() : -random.nextInt(2);
    }

    private ByteBuffer bytes() {
        byte[] bytes = new byte[random.nextInt(2) * random.nextInt(300)];
        random.nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }
}
