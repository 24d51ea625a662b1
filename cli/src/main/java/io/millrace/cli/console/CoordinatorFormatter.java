package io.millrace.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.common.JsonOutput;
import io.millrace.client.consumer.ConsumerRecord;
import io.millrace.core.coordinator.DecodedRecord;
import io.millrace.core.groups.GroupLogDecoder;
import io.millrace.core.transactions.TransactionLogDecoder;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prints one record type of an internal topic as a line of JSON, and skips the other types. */
enum CoordinatorFormatter implements MessageFormatter {
    OFFSETS(1),
    GROUPS(2),
    TRANSACTIONS(1000);

    /** The 16-bit type at the start of the record's key. */
    private final int keyType;

    CoordinatorFormatter(int keyType) {
        this.keyType = keyType;
    }

    @Override
    public byte[] format(ConsumerRecord<byte[], byte[]> record) {
        byte[] key = record.key();
        try {
            if (key == null || ByteBuffer.wrap(key).getShort() != keyType) {
                return new byte[0];
            }
            DecodedRecord decoded = decode(key, record.value());
            String value = decoded.value() == null ? "null" : json(decoded.value(), "version");
            return ("{\"key\":" + json(decoded.key(), "type") + ",\"value\":" + value + "}\n").getBytes(UTF_8);
        } catch (BufferUnderflowException e) {
            throw new IllegalArgumentException("it is too short for this --formatter", e);
        }
    }

    private DecodedRecord decode(byte[] key, byte @Nullable [] value) {
        return this == TRANSACTIONS ? TransactionLogDecoder.decode(key, value) : GroupLogDecoder.decode(key, value);
    }

    /** Kafka's formatters print {@code numberField} as a number, whereas kafka-dump-log.sh prints it as a string. */
    private static String json(Map<String, ?> part, String numberField) {
        var fields = new LinkedHashMap<String, Object>(part);
        fields.computeIfPresent(numberField, (name, text) -> Integer.valueOf(text.toString()));
        return JsonOutput.oneLine(fields);
    }
}
