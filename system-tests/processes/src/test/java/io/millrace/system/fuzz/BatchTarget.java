package io.millrace.system.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.BatchRules;
import io.millrace.records.BatchValidator;
import io.millrace.records.Compression;
import io.millrace.records.Header;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import io.millrace.records.TimestampType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Fuzzes a producer's batch, with its length and CRC corrected. Either validation refuses it, or both decoders read all
 * of it alike.
 */
public final class BatchTarget {
    private static final int LENGTH_AT = 8;
    private static final int CRC_AT = 17;
    private static final BatchRules RULES =
            new BatchRules(1 << 20, TimestampType.CREATE_TIME, Long.MAX_VALUE, Long.MAX_VALUE, false, null);

    private BatchTarget() {}

    public static void fuzzerTestOneInput(byte[] input) {
        RecordBatch accepted;
        try {
            accepted = BatchValidator.validate(sealed(input), RULES, 0);
        } catch (InvalidBatchException refused) {
            return;
        }
        var ours = new ArrayList<LogRecord>();
        try (RecordCursor cursor = accepted.records()) {
            while (cursor.next()) {
                ours.add(cursor.toRecord());
            }
        }
        int read = 0;
        for (var batch : MemoryRecords.readableRecords(accepted.bytes()).batches()) {
            batch.ensureValid();
            for (var theirs : batch) {
                LogRecord record = ours.get(read++);
                assertThat(theirs.offset()).isEqualTo(record.offset());
                assertThat(theirs.value()).isEqualTo(record.value() == null ? null : ByteBuffer.wrap(record.value()));
            }
        }
        assertThat(read).isEqualTo(ours.size()).isEqualTo(accepted.recordCount());
    }

    static List<byte[]> seeds() {
        return Stream.of(Compression.values())
                .map(codec -> {
                    ByteBuffer batch = new BatchBuilder(codec)
                            .add(
                                    5,
                                    new byte[3],
                                    "first first first".getBytes(UTF_8),
                                    List.of(new Header("h", new byte[1])))
                            .add(6, null, null, List.of())
                            .build()
                            .bytes();
                    byte[] bytes = new byte[batch.remaining()];
                    batch.get(bytes);
                    return bytes;
                })
                .toList();
    }

    private static ByteBuffer sealed(byte[] input) {
        ByteBuffer bytes = ByteBuffer.wrap(input.clone());
        if (input.length >= RecordBatch.HEADER_BYTES) {
            var crc = new CRC32C();
            crc.update(input, RecordBatch.UNCHECKED_BYTES, input.length - RecordBatch.UNCHECKED_BYTES);
            bytes.putInt(LENGTH_AT, input.length - LENGTH_AT - Integer.BYTES).putInt(CRC_AT, (int) crc.getValue());
        }
        return bytes;
    }
}
