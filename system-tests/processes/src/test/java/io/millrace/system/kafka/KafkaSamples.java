package io.millrace.system.kafka;

import java.nio.ByteBuffer;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.types.BoundField;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.Struct;
import org.apache.kafka.common.protocol.types.TaggedFields;
import org.apache.kafka.common.protocol.types.Type;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Requests of any API, made from its schema. Every list has one element, and every string is {@code name}. */
public record KafkaSamples(String name, UUID topicId) {
    private static final byte TOPIC_RESOURCE = 2;

    public ByteBuffer body(ApiKeys api, int version) {
        Schema schema = api.messageType.requestSchemas()[version];
        ByteBuffer bytes = ByteBuffer.allocate(4096);
        var body = (Struct) sample(schema);
        if (api == ApiKeys.SHARE_FETCH) {
            var topic = (Struct) body.getArray("topics")[0];
            ((Struct) topic.getArray("partitions")[0]).set("acknowledgement_batches", new Object[0]);
        }
        schema.write(bytes, body);
        return bytes.flip();
    }

    public ApiMessage request(ApiKeys api, int version) {
        ApiMessage request = api.messageType.newRequest();
        request.read(new ByteBufferAccessor(body(api, version)), (short) version);
        return request;
    }

    /** The errors in any field of the response, at any depth. */
    public static Set<Errors> errorsIn(ApiMessage response, int version) {
        Schema schema = ApiKeys.forId(response.apiKey()).messageType.responseSchemas()[version];
        return errorsIn(schema.read(MessageUtil.toByteBufferAccessor(response, (short) version)
                        .buffer()))
                .filter(error -> error != Errors.NONE)
                .collect(Collectors.toSet());
    }

    private static Stream<Errors> errorsIn(Object value) {
        if (value instanceof Struct struct) {
            return Stream.of(struct.schema().fields())
                    .flatMap(field -> field.def.name.endsWith("error_code")
                            ? Stream.of(Errors.forCode((Short) struct.get(field)))
                            : errorsIn(struct.get(field)));
        }
        return value instanceof Object[] items ? Stream.of(items).flatMap(KafkaSamples::errorsIn) : Stream.empty();
    }

    private Object sample(Type type) {
        if (type instanceof Schema schema) {
            var struct = new Struct(schema);
            for (BoundField field : schema.fields()) {
                struct.set(
                        field,
                        switch (field.def.name) {
                            case "replica_id" -> Integer.valueOf(-1);
                            case "max_records" -> Integer.valueOf(1);
                            // A ShareFetch opens a session, in which a ShareAcknowledge can follow it.
                            case "share_session_epoch" -> Integer.valueOf(schema.get("max_records") == null ? 1 : 0);
                            case "forgotten_topics_data" ->
                                schema.get("max_records") == null ? sample(field.def.type) : new Object[0];
                            case "resource_type" -> Byte.valueOf(TOPIC_RESOURCE);
                            case "topic_id" ->
                                schema.get("name") == null
                                        ? new Uuid(topicId.getMostSignificantBits(), topicId.getLeastSignificantBits())
                                        : Uuid.ZERO_UUID;
                            default -> sample(field.def.type);
                        });
            }
            return struct;
        }
        if (type instanceof TaggedFields) {
            return new TreeMap<Integer, Object>();
        }
        if (type.isArray()) {
            return new Object[] {sample(type.arrayElementType().orElseThrow())};
        }
        return switch (type.toString().replaceAll("COMPACT_|NULLABLE_", "")) {
            case "BOOLEAN" -> false;
            case "INT8" -> Byte.valueOf((byte) 0);
            case "INT16" -> Short.valueOf((short) 1);
            case "INT32", "UINT16" -> Integer.valueOf(0);
            case "INT64", "UINT32" -> Long.valueOf(0);
            case "FLOAT64" -> Double.valueOf(0);
            case "UUID" -> Uuid.ZERO_UUID;
            case "STRING" -> name;
            case "BYTES" -> ByteBuffer.allocate(2);
            default ->
                MemoryRecords.withRecords(
                        org.apache.kafka.common.compress.Compression.NONE, new SimpleRecord(new byte[1]));
        };
    }
}
