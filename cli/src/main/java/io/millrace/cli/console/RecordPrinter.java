package io.millrace.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.common.PropertyValues;
import io.millrace.records.Header;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import io.millrace.records.TimestampType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints records in the layout of Kafka's default formatter. Keys and values are written as the bytes they are. */
final class RecordPrinter {
    private final boolean printsTimestamp;
    private final boolean printsPartition;
    private final boolean printsOffset;
    private final boolean printsEpoch;
    private final boolean printsHeaders;
    private final boolean printsKey;
    private final boolean printsValue;
    private final byte[] fieldSeparator;
    private final byte[] lineSeparator;
    private final byte[] headersSeparator;
    private final byte[] nullLiteral;

    RecordPrinter(PropertyValues properties) {
        printsTimestamp = properties.flag("print.timestamp", false);
        printsPartition = properties.flag("print.partition", false);
        printsOffset = properties.flag("print.offset", false);
        printsEpoch = properties.flag("print.epoch", false);
        printsHeaders = properties.flag("print.headers", false);
        printsKey = properties.flag("print.key", false);
        printsValue = properties.flag("print.value", true);
        fieldSeparator = bytesOf(properties.text("key.separator", "\t"));
        lineSeparator = bytesOf(properties.text("line.separator", "\n"));
        headersSeparator = bytesOf(properties.text("headers.separator", ","));
        nullLiteral = bytesOf(properties.text("null.literal", "null"));
    }

    void print(int partition, RecordBatch batch, LogRecord record, OutputStream out) throws IOException {
        List<byte[]> fields = fieldsOf(partition, batch, record);
        for (int i = 0; i < fields.size(); i++) {
            out.write(fields.get(i));
            out.write(i < fields.size() - 1 ? fieldSeparator : lineSeparator);
        }
    }

    private List<byte[]> fieldsOf(int partition, RecordBatch batch, LogRecord record) {
        var fields = new ArrayList<byte[]>();
        if (printsTimestamp) {
            String clock = batch.timestampType() == TimestampType.LOG_APPEND_TIME ? "LogAppendTime:" : "CreateTime:";
            fields.add(bytesOf(clock + record.timestamp()));
        }
        if (printsPartition) {
            fields.add(bytesOf("Partition:" + partition));
        }
        if (printsOffset) {
            fields.add(bytesOf("Offset:" + record.offset()));
        }
        if (printsEpoch) {
            fields.add(bytesOf("Epoch:" + batch.leaderEpoch()));
        }
        if (printsHeaders) {
            fields.add(record.headers().isEmpty() ? bytesOf("NO_HEADERS") : joined(record.headers()));
        }
        if (printsKey) {
            fields.add(orNullLiteral(record.key()));
        }
        if (printsValue) {
            fields.add(orNullLiteral(record.value()));
        }
        return fields;
    }

    private byte[] joined(List<Header> headers) {
        var text = new ByteArrayOutputStream();
        for (Header header : headers) {
            if (text.size() > 0) {
                text.writeBytes(headersSeparator);
            }
            text.writeBytes(bytesOf(header.key() + ":"));
            text.writeBytes(orNullLiteral(header.value()));
        }
        return text.toByteArray();
    }

    private byte[] orNullLiteral(byte @Nullable [] bytes) {
        return bytes == null ? nullLiteral : bytes;
    }

    private static byte[] bytesOf(String text) {
        return text.getBytes(UTF_8);
    }
}
