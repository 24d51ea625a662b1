package io.millrace.system.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Record batches, built and read by kafka-clients. */
final class KafkaBatches {
    static final int ATTRIBUTES_AT = 21;
    static final int MAX_TIMESTAMP_AT = 35;
    static final int RECORD_COUNT_AT = 57;
    private static final int CRC_AT = 17;

    private KafkaBatches() {}

    static MemoryRecords batch(String... values) {
        return batch(Compression.NONE, values);
    }

    static MemoryRecords batch(Compression compression, String... values) {
        return MemoryRecords.withRecords(compression, records(values));
    }

    static MemoryRecords idempotent(long producerId, int sequence, String... values) {
        return MemoryRecords.withIdempotentRecords(Compression.NONE, producerId, (short) 0, sequence, records(values));
    }

    static MemoryRecords timed(Compression compression, long... timestamps) {
        return MemoryRecords.withRecords(
                compression,
                LongStream.of(timestamps)
                        .mapToObj(time -> new SimpleRecord(time, new byte[1]))
                        .toArray(SimpleRecord[]::new));
    }

    /** Changes a batch in place, and gives it a valid CRC again. */
    static MemoryRecords edited(MemoryRecords batch, Consumer<ByteBuffer> edit) {
        ByteBuffer bytes = batch.buffer();
        edit.accept(bytes);
        var crc = new CRC32C();
        crc.update(bytes.slice(ATTRIBUTES_AT, bytes.limit() - ATTRIBUTES_AT));
        return MemoryRecords.readableRecords(bytes.putInt(CRC_AT, (int) crc.getValue()));
    }

    static List<RecordBatch> in(FetchResponseData.PartitionData fetched) {
        var batches = new ArrayList<RecordBatch>();
        ((MemoryRecords) fetched.records()).batches().forEach(batches::add);
        batches.forEach(RecordBatch::ensureValid);
        return batches;
    }

    static List<String> values(FetchResponseData.PartitionData fetched) {
        var values = new ArrayList<String>();
        in(fetched)
                .forEach(batch -> batch.forEach(
                        record -> values.add(UTF_8.decode(record.value()).toString())));
        return values;
    }

    private static SimpleRecord[] records(String... values) {
        long nowMs = System.currentTimeMillis();
        return Stream.of(values)
                .map(value -> new SimpleRecord(nowMs, value.getBytes(UTF_8)))
                .toArray(SimpleRecord[]::new);
    }
}
