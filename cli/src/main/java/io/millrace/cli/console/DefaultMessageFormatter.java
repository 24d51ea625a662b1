package io.millrace.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.common.PropertyValues;
import io.millrace.client.Header;
import io.millrace.client.consumer.ConsumerRecord;
import io.millrace.client.consumer.TimestampType;
import io.millrace.client.serialization.Deserializer;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The layout of Kafka's default formatter. Without a deserializer, a key or value is printed as raw bytes. */
final class DefaultMessageFormatter implements MessageFormatter {
    /** Only share groups count deliveries. */
    private static final MessageFormatter DELIVERY = new MessageFormatter() {
        @Override
        public byte[] format(ConsumerRecord<byte[], byte[]> record) {
            return bytesOf("Delivery:NOT_PRESENT");
        }

        @Override
        public byte[] format(ConsumerRecord<byte[], byte[]> record, int deliveryCount) {
            return bytesOf("Delivery:" + deliveryCount);
        }
    };

    private final List<MessageFormatter> fields = new ArrayList<>();
    private final byte[] fieldSeparator;
    private final byte[] lineSeparator;
    private final byte[] headersSeparator;
    private final byte[] nullLiteral;

    DefaultMessageFormatter(PropertyValues properties) {
        fieldSeparator = bytesOf(properties.text("key.separator", "\t"));
        lineSeparator = bytesOf(properties.text("line.separator", "\n"));
        headersSeparator = bytesOf(properties.text("headers.separator", ","));
        nullLiteral = bytesOf(properties.text("null.literal", "null"));
        Deserializer<byte[]> keys = ConsoleDeserializers.named(properties.text("key.deserializer", ""));
        Deserializer<byte[]> values = ConsoleDeserializers.named(properties.text("value.deserializer", ""));
        // Kafka's help says header.deserializer, but its formatter reads headers.deserializer.
        Deserializer<byte[]> headers = ConsoleDeserializers.named(
                properties.text("headers.deserializer", properties.text("header.deserializer", "")));
        addIf(properties.flag("print.timestamp", false), DefaultMessageFormatter::timestamp);
        addIf(properties.flag("print.partition", false), record -> bytesOf("Partition:" + record.partition()));
        addIf(properties.flag("print.offset", false), record -> bytesOf("Offset:" + record.offset()));
        addIf(properties.flag("print.delivery", false), DELIVERY);
        addIf(
                properties.flag("print.epoch", false),
                record -> bytesOf("Epoch:" + (record.leaderEpoch() < 0 ? "NOT_PRESENT" : record.leaderEpoch())));
        addIf(properties.flag("print.headers", false), record -> headers(record, headers));
        addIf(properties.flag("print.key", false), record -> shown(record.topic(), record.key(), keys));
        addIf(properties.flag("print.value", true), record -> shown(record.topic(), record.value(), values));
    }

    @Override
    public byte[] format(ConsumerRecord<byte[], byte[]> record) {
        return line(record, field -> field.format(record));
    }

    @Override
    public byte[] format(ConsumerRecord<byte[], byte[]> record, int deliveryCount) {
        return line(record, field -> field.format(record, deliveryCount));
    }

    private byte[] line(ConsumerRecord<?, ?> record, Function<MessageFormatter, byte[]> textOf) {
        var line = new ByteArrayOutputStream(Math.max(0, record.valueBytes()) + lineSeparator.length);
        for (int i = 0; i < fields.size(); i++) {
            line.writeBytes(textOf.apply(fields.get(i)));
            line.writeBytes(i < fields.size() - 1 ? fieldSeparator : lineSeparator);
        }
        return line.toByteArray();
    }

    private void addIf(boolean isWanted, MessageFormatter field) {
        if (isWanted) {
            fields.add(field);
        }
    }

    private static byte[] timestamp(ConsumerRecord<?, ?> record) {
        String clock = record.timestampType() == TimestampType.LOG_APPEND_TIME ? "LogAppendTime:" : "CreateTime:";
        return bytesOf(clock + record.timestamp());
    }

    private byte[] headers(ConsumerRecord<?, ?> record, Deserializer<byte[]> rendering) {
        if (record.headers().isEmpty()) {
            return bytesOf("NO_HEADERS");
        }
        var text = new ByteArrayOutputStream();
        for (Header header : record.headers()) {
            if (text.size() > 0) {
                text.writeBytes(headersSeparator);
            }
            text.writeBytes(bytesOf(header.key() + ":"));
            text.writeBytes(shown(record.topic(), header.value(), rendering));
        }
        return text.toByteArray();
    }

    private byte[] shown(String topic, byte @Nullable [] bytes, Deserializer<byte[]> rendering) {
        return bytes == null ? nullLiteral : rendering.deserialize(topic, bytes);
    }

    private static byte[] bytesOf(String text) {
        return text.getBytes(UTF_8);
    }
}
