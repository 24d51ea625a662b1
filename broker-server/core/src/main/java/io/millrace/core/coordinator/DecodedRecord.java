package io.millrace.core.coordinator;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.millrace.common.Uuids;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.proto.Id;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A record of an internal topic, for tools to show. The key and the value hold only maps, lists, strings, numbers,
 * booleans and nulls, shaped like the output of Kafka's formatters.
 *
 * @param value null for a tombstone
 */
public record DecodedRecord(Map<String, ?> key, @Nullable Map<String, ?> value) {
    /** Keeps its fields in the order given. */
    public static final class Data {
        private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

        public Data with(String name, @Nullable Object value) {
            fields.put(name, value);
            return this;
        }

        public Map<String, @Nullable Object> toMap() {
            return fields;
        }
    }

    /** The key starts with its 16-bit type, and the value with its 16-bit version. */
    public static DecodedRecord of(
            byte[] key, Data keyData, byte @Nullable [] value, Function<byte[], Data> readValue) {
        return new DecodedRecord(
                headed("type", key, keyData), value == null ? null : headed("version", value, readValue.apply(value)));
    }

    /** Null unless the key is that of a probe record, which a coordinator writes to confirm its leadership. */
    public static @Nullable DecodedRecord ofProbe(byte[] key) {
        return Arrays.equals(key, CoordinatorRecord.PROBE.key())
                ? new DecodedRecord(headed("type", key, new Data()), null)
                : null;
    }

    public static Data fieldsOf(Message message) {
        var data = new Data();
        for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
            boolean isAbsent = field.hasPresence() && !message.hasField(field);
            data.with(field.getJsonName(), isAbsent ? null : plain(message.getField(field)));
        }
        return data;
    }

    /** Converts a protobuf value for display. Topic ids and bytes become strings. */
    public static Object plain(Object value) {
        if (value instanceof Id id) {
            return Uuids.format(MetadataProtos.uuid(id));
        }
        if (value instanceof Message message) {
            return fieldsOf(message).toMap();
        }
        if (value instanceof List<?> list) {
            return list.stream().map(DecodedRecord::plain).toList();
        }
        if (value instanceof ByteString bytes) {
            return Base64.getEncoder().encodeToString(bytes.toByteArray());
        }
        return value instanceof EnumValueDescriptor constant ? constant.getName() : value;
    }

    private static Map<String, ?> headed(String label, byte[] bytes, Data data) {
        return new Data()
                .with(label, String.valueOf(ByteBuffer.wrap(bytes).getShort()))
                .with("data", data.toMap())
                .toMap();
    }
}
