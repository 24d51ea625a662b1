package io.millrace.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/** Batches for tests, including ones that lie under a valid CRC. */
final class Batches {
    static final long NOW_MS = 1_000_000;
    static final BatchRules RULES = new BatchRules(1 << 20, TimestampType.CREATE_TIME, 5000, 100, false, null);

    private Batches() {}

    static ByteBuffer timed(Compression compression, long... timestamps) {
        var builder = new BatchBuilder(compression);
        for (long timestamp : timestamps) {
            builder.add(timestamp, null, new byte[] {1, 2, 3}, List.of());
        }
        return builder.build().bytes();
    }

    static ByteBuffer two(Compression compression) {
        return timed(compression, NOW_MS, NOW_MS);
    }

    static ByteBuffer resealed(ByteBuffer bytes) {
        var crc = new CRC32C();
        crc.update(bytes.slice(RecordBatch.UNCHECKED_BYTES, bytes.limit() - RecordBatch.UNCHECKED_BYTES));
        return bytes.putInt(RecordBatch.CRC, (int) crc.getValue());
    }

    static ByteBuffer counting(int count, ByteBuffer bytes) {
        return resealed(bytes.putInt(RecordBatch.RECORD_COUNT, count).putInt(RecordBatch.LAST_OFFSET_DELTA, count - 1));
    }

    static ByteBuffer withPayload(Compression compression, int count, byte[] payload) {
        ByteBuffer bytes = ByteBuffer.allocate(RecordBatch.HEADER_BYTES + payload.length)
                .put(two(Compression.NONE).limit(RecordBatch.HEADER_BYTES))
                .put(payload)
                .flip();
        RecordBatch.at(bytes, 0).sealAs(compression);
        return counting(count, bytes);
    }

    static List<LogRecord> read(RecordBatch batch) {
        var records = new ArrayList<LogRecord>();
        try (RecordCursor cursor = batch.records()) {
            while (cursor.next()) {
                records.add(cursor.toRecord());
            }
        }
        return records;
    }

    static void assertRefused(ByteBuffer bytes, BatchFault fault, String reason) {
        assertRefused(bytes, RULES, fault, reason);
    }

    static void assertRefused(ByteBuffer bytes, BatchRules rules, BatchFault fault, String reason) {
        assertThatThrownBy(() -> BatchValidator.validate(bytes, rules, NOW_MS))
                .hasMessageContaining(reason)
                .isInstanceOfSatisfying(
                        InvalidBatchException.class, e -> assertThat(e.fault()).isEqualTo(fault));
    }
}
