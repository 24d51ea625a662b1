package io.millrace.records;

import static io.millrace.records.BatchFault.CORRUPT;
import static io.millrace.records.BatchFault.INVALID_RECORD;
import static io.millrace.records.BatchFault.INVALID_TIMESTAMP;
import static io.millrace.records.BatchFault.TOO_LARGE;
import static io.millrace.records.BatchFault.UNSUPPORTED_COMPRESSION;
import static io.millrace.records.Batches.NOW_MS;
import static io.millrace.records.Batches.RULES;
import static io.millrace.records.Batches.assertRefused;
import static io.millrace.records.Batches.counting;
import static io.millrace.records.Batches.resealed;
import static io.millrace.records.Batches.timed;
import static io.millrace.records.Batches.two;
import static io.millrace.records.Batches.withPayload;
import static io.millrace.records.Compression.NONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BatchValidatorTest {
    @Test
    void exactlyOneWholeBatchIsAccepted() {
        int size = two(NONE).limit();

        assertRefused(ByteBuffer.allocate(0), INVALID_RECORD, "no whole record batch");
        assertRefused(two(NONE).limit(size - 3), INVALID_RECORD, "no whole record batch");
        assertRefused(two(NONE).putInt(RecordBatch.LENGTH, Integer.MAX_VALUE), INVALID_RECORD, "no whole record batch");
        assertRefused(
                ByteBuffer.allocate(2 * size).put(two(NONE)).put(two(NONE)).flip(), INVALID_RECORD, "only one");
        ByteBuffer withStrayBytes = ByteBuffer.allocate(size + 2).put(two(NONE)).rewind();
        assertThat(BatchValidator.validate(withStrayBytes, RULES, NOW_MS).bytes())
                .isEqualTo(two(NONE));
    }

    @Test
    void aBadHeaderIsRefused() {
        assertRefused(two(NONE).put(70, (byte) 99), CORRUPT, "CRC");
        assertRefused(two(NONE).put(RecordBatch.MAGIC, (byte) 1), INVALID_RECORD, "format 2");
        assertRefused(two(NONE).putLong(0, 1), INVALID_RECORD, "base offset");
        assertRefused(withAttributes(0x20), INVALID_RECORD, "control");
        assertRefused(withAttributes(0x08), INVALID_TIMESTAMP, "append time");
        assertRefused(withAttributes(0x05), UNSUPPORTED_COMPRESSION, "codec 5");
        assertRefused(resealed(two(NONE).putLong(RecordBatch.PRODUCER_ID, 4)), INVALID_RECORD, "no sequence");
        assertRefused(resealed(two(NONE).putInt(RecordBatch.RECORD_COUNT, 3)), INVALID_RECORD, "last offset delta");
        assertRefused(withPayload(NONE, 0, new byte[0]), INVALID_RECORD, "no whole record batch");
    }

    @ParameterizedTest
    @EnumSource(Compression.class)
    void theRecordsAreCounted(Compression compression) {
        assertRefused(counting(3, two(compression)), INVALID_RECORD, "ends before its last record");
        assertRefused(counting(1, two(compression)), INVALID_RECORD, "more than the records it counts");
    }

    @Test
    void aMalformedRecordIsRefused() {
        // Length, attributes, timestamp delta, offset delta, key, value, header count; all but attributes zigzag.
        assertThat(Batches.read(BatchValidator.validate(record(12, 0, 0, 0, 1, 1, 0), RULES, NOW_MS)))
                .hasSize(1);
        assertRefused(record(12, 0, 0, 2, 1, 1, 0), INVALID_RECORD, "offset delta 1");
        assertRefused(record(14, 0, 0, 0, 1, 1, 0, 0), INVALID_RECORD, "do not add up");
        assertRefused(record(12, 0, 0, 0, 1, 1, 0, 0), INVALID_RECORD, "more than the records");
        assertRefused(record(40, 0, 0, 0, 1, 1, 0), INVALID_RECORD, "past the end");
        assertRefused(record(12, 0, 0, 0, 40, 1, 0), INVALID_RECORD, "length, 20");
        assertRefused(record(12, 0, 0, 0, 1, 1, 1), INVALID_RECORD, "headers, not -1");
        assertRefused(record(16, 0, 0, 0, 1, 1, 2, 1, 1), INVALID_RECORD, "header without a key");
        assertRefused(record(-1, -1, -1, -1, -1, -1), INVALID_RECORD, "too long");
    }

    @ParameterizedTest
    @EnumSource(Compression.class)
    void timestampsMustLieNearTheBrokersClock(Compression compression) {
        assertRefused(timed(compression, NOW_MS, NOW_MS + 101), INVALID_TIMESTAMP, "100 ms ahead");
        assertRefused(timed(compression, NOW_MS, NOW_MS - 5001), INVALID_TIMESTAMP, "5000 ms behind");
        assertRefused(timed(compression, Long.MIN_VALUE), INVALID_TIMESTAMP, "behind");

        ByteBuffer atTheEdges = timed(compression, NOW_MS - 5000, -1, NOW_MS + 100);
        assertThat(BatchValidator.validate(atTheEdges, RULES, NOW_MS).maxTimestamp())
                .isEqualTo(NOW_MS + 100);
    }

    @ParameterizedTest
    @EnumSource(Compression.class)
    void anUnsetMaxTimestampIsFilledIn(Compression compression) {
        ByteBuffer sent =
                resealed(timed(compression, NOW_MS - 9, NOW_MS, NOW_MS - 5).putLong(RecordBatch.MAX_TIMESTAMP, -1));

        RecordBatch batch = BatchValidator.validate(sent, RULES, NOW_MS);

        assertThat(batch.maxTimestamp()).isEqualTo(NOW_MS);
        assertThat(batch.isCrcValid()).isTrue();
    }

    @Test
    void aTopicMayRequireKeys() {
        var rules = new BatchRules(1000, TimestampType.CREATE_TIME, 0, 0, true, null);
        ByteBuffer emptyKey = new BatchBuilder(NONE)
                .add(NOW_MS, new byte[0], null, List.of())
                .build()
                .bytes();

        assertRefused(two(NONE), rules, INVALID_RECORD, "no key");
        assertThat(BatchValidator.validate(emptyKey, rules, NOW_MS).recordCount())
                .isOne();
    }

    @Test
    void theSizeLimitCountsTheBytesAsStored() {
        ByteBuffer zeros = new BatchBuilder(Compression.GZIP)
                .add(NOW_MS, null, new byte[50_000], List.of())
                .build()
                .bytes();

        assertThat(BatchValidator.validate(zeros, limitedTo(zeros.limit(), null), NOW_MS)
                        .bytes())
                .isEqualTo(zeros);
        assertRefused(zeros, limitedTo(zeros.limit() - 1, null), TOO_LARGE, "larger than the limit");
        assertRefused(zeros, limitedTo(50_000, NONE), TOO_LARGE, "limit of 50000");
    }

    @Test
    void plainRecordsAreCheckedWithoutAllocatingForEach() {
        var builder = new BatchBuilder(NONE);
        for (int i = 0; i < 20_000; i++) {
            builder.add(NOW_MS, new byte[4], new byte[8], List.of(new Header("h", null)));
        }
        ByteBuffer bytes = builder.build().bytes();
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        BatchValidator.validate(bytes, RULES, NOW_MS);

        long before = threads.getCurrentThreadAllocatedBytes();
        BatchValidator.validate(bytes, RULES, NOW_MS);

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(20_000);
    }

    @Property(tries = 5000, seed = "6")
    void aMutatedBatchIsRefusedOrReadsWhole(@ForAll Compression compression, @ForAll long seed) {
        var random = new Random(seed);
        ByteBuffer bytes = timed(compression, NOW_MS, NOW_MS + 1, NOW_MS - 300);
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            bytes.put(random.nextInt(bytes.limit()), (byte) random.nextInt());
        }
        RecordBatch accepted;
        try {
            accepted = BatchValidator.validate(resealed(bytes), RULES, NOW_MS);
        } catch (InvalidBatchException refusal) {
            assertThat(refusal).message().isNotBlank();
            return;
        }
        assertThat(Batches.read(accepted)).hasSize(accepted.recordCount());
    }

    @Test
    void aRunOfBatchesIsCutBetweenThem() {
        int size = two(NONE).limit();
        ByteBuffer run = ByteBuffer.allocate(3 + 2 * size)
                .position(3)
                .put(two(NONE))
                .put(two(NONE))
                .position(3);

        assertThat(RecordBatches.in(run)).hasSize(2);
        assertThat(RecordBatches.wholeBytesWithin(run, size - 1)).isZero();
        assertThat(RecordBatches.wholeBytesWithin(run, 2 * size - 1)).isEqualTo(size);
        assertThatThrownBy(() -> RecordBatches.wholeBytesWithin(run.limit(2 * size), 1000))
                .isInstanceOf(InvalidBatchException.class);
    }

    private static BatchRules limitedTo(int maxBytes, Compression required) {
        return new BatchRules(maxBytes, TimestampType.CREATE_TIME, 0, 0, false, required);
    }

    private static ByteBuffer withAttributes(int attributes) {
        return resealed(two(NONE).putShort(RecordBatch.ATTRIBUTES, (short) attributes));
    }

    private static ByteBuffer record(int... values) {
        var payload = new byte[values.length];
        for (int i = 0; i < values.length; i++) {
            payload[i] = (byte) values[i];
        }
        return withPayload(NONE, 1, payload);
    }
}
