package io.millrace.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.storage.read.Lease;
import io.millrace.storage.read.TimeSearch;
import io.millrace.storage.read.TimedOffset;
import io.millrace.storage.segment.LogSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;

/** Batches for tests, and ways to look at a log. */
public final class Logs {
    public static final TopicPartition PARTITION = new TopicPartition("orders", 0);
    public static final UUID TOPIC_ID = new UUID(1, 2);
    public static final UUID OTHER_ID = new UUID(3, 4);

    /** The size of a batch whose one value has four bytes. */
    public static final int BATCH_BYTES = batch("v000").sizeInBytes();

    static final LogSettings TEN_TO_A_SEGMENT = new LogSettings(10 * BATCH_BYTES, Long.MAX_VALUE, 150, Long.MAX_VALUE);
    static final LogSettings ONE_SEGMENT = new LogSettings(1 << 30, Long.MAX_VALUE, 4096, Long.MAX_VALUE);

    private Logs() {}

    static RecordBatch batch(String... values) {
        var builder = new BatchBuilder(Compression.NONE);
        for (String value : values) {
            builder.add(1000, null, value.getBytes(UTF_8), List.of());
        }
        return builder.build();
    }

    static RecordBatch timed(Compression compression, long... timestamps) {
        var builder = new BatchBuilder(compression);
        for (long timestamp : timestamps) {
            builder.add(timestamp, null, "time".getBytes(UTF_8), List.of());
        }
        return builder.build();
    }

    static RecordBatch sequenced(long producerId, int epoch, int baseSequence, int count) {
        var builder = new BatchBuilder(Compression.NONE).producer(producerId, (short) epoch, baseSequence);
        for (int i = 0; i < count; i++) {
            builder.add(1000, null, "sent".getBytes(UTF_8), List.of());
        }
        return builder.build();
    }

    static RecordBatch transactional(long producerId, int epoch, int baseSequence) {
        return new BatchBuilder(Compression.NONE)
                .producer(producerId, (short) epoch, baseSequence)
                .transactional()
                .add(1000, null, "sent".getBytes(UTF_8), List.of())
                .build();
    }

    static RecordBatch marker(long producerId, int epoch, boolean commit) {
        return new Marker(producerId, (short) epoch, commit, 0).toBatch(1000);
    }

    /** Appends one batch for each of {@link #numbered}, from the log's end on. */
    public static void fill(PartitionLog log, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            log.appendAsLeader(batch(valueAt(log.endOffset())), Math.max(0, log.lastEpoch()));
        }
    }

    static long maxTimestamp(PartitionLog log) throws IOException {
        TimedOffset found = log.searchTime(TimeSearch.LARGEST, Long.MAX_VALUE).run();
        return found == null ? -1 : found.timestamp();
    }

    public static List<String> numbered(int count) {
        return LongStream.range(0, count).mapToObj(Logs::valueAt).toList();
    }

    static String valueAt(long offset) {
        return "v" + String.valueOf(1000 + offset % 1000).substring(1);
    }

    public static List<String> values(PartitionLog log) throws IOException {
        var values = new ArrayList<String>();
        for (long offset = 0; offset < log.endOffset(); ) {
            try (Lease lease = log.read(offset, Long.MAX_VALUE, 1 << 20, true)) {
                values.addAll(values(lease));
                offset = lease.nextOffset();
            }
        }
        return values;
    }

    static List<String> values(Lease lease) {
        var values = new ArrayList<String>();
        for (RecordBatch batch : RecordBatches.in(lease.bytes())) {
            assertThat(batch.isCrcValid()).isTrue();
            try (RecordCursor cursor = batch.records()) {
                while (cursor.next()) {
                    values.add(new String(cursor.toRecord().value(), UTF_8));
                }
            }
        }
        return values;
    }

    static List<String> read(PartitionLog log, long offset, long limit, int maxBytes, boolean atLeastOne)
            throws IOException {
        try (Lease lease = log.read(offset, limit, maxBytes, atLeastOne)) {
            return values(lease);
        }
    }
}
