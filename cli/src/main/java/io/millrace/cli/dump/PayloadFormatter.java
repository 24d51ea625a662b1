package io.millrace.cli.dump;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOutput;
import io.millrace.core.coordinator.DecodedRecord;
import io.millrace.records.LogRecord;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Formats a record's key and value for the end of its line. */
interface PayloadFormatter {
    /** Starts with a space, or is empty. Throws {@link IllegalArgumentException} if the bytes cannot be decoded. */
    String format(LogRecord record);

    /** The decoders are named as Kafka's classes are, with or without a package. */
    static PayloadFormatter plain(@Nullable String keyDecoder, @Nullable String valueDecoder) {
        Function<byte[], Object> keys = decoder(keyDecoder);
        Function<byte[], Object> values = decoder(valueDecoder);
        return record -> (record.key() == null ? "" : " key: " + keys.apply(record.key()))
                + (record.value() == null ? "" : " payload: " + values.apply(record.value()));
    }

    static PayloadFormatter decodedBy(BiFunction<byte[], byte @Nullable [], DecodedRecord> decoder) {
        return record -> {
            if (record.key() == null) {
                throw new IllegalArgumentException("it has no key");
            }
            try {
                DecodedRecord decoded = decoder.apply(record.key(), record.value());
                return " key: " + JsonOutput.oneLine(decoded.key()) + " payload: "
                        + (decoded.value() == null ? "<DELETE>" : JsonOutput.oneLine(decoded.value()));
            } catch (BufferUnderflowException e) {
                throw new IllegalArgumentException("it is too short", e);
            }
        };
    }

    private static Function<byte[], Object> decoder(@Nullable String className) {
        return switch (className == null ? "" : className.substring(className.lastIndexOf('.') + 1)) {
            case "", "StringDecoder" -> bytes -> new String(bytes, UTF_8);
            case "IntegerDecoder" -> bytes -> exactly(Integer.BYTES, bytes).getInt();
            case "LongDecoder" -> bytes -> exactly(Long.BYTES, bytes).getLong();
            default ->
                throw new CommandFailure("Millrace loads no decoder classes, so not " + className
                        + "; choose StringDecoder, IntegerDecoder or LongDecoder");
        };
    }

    private static ByteBuffer exactly(int length, byte[] bytes) {
        if (bytes.length != length) {
            throw new IllegalArgumentException("the number takes " + length + " bytes, not " + bytes.length);
        }
        return ByteBuffer.wrap(bytes);
    }
}
