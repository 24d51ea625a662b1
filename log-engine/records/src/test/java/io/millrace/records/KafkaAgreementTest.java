package io.millrace.records;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.EndTransactionMarker;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MutableRecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Kafka's own client judges what we write, and writes what we must read. */
class KafkaAgreementTest {
    private static final long NOW_MS = 1_800_000_000_000L;

    @Provide
    Arbitrary<List<LogRecord>> records() {
        Arbitrary<byte[]> small =
                Arbitraries.bytes().array(byte[].class).ofMaxSize(200).injectNull(0.2);
        Arbitrary<byte[]> large = Arbitraries.integers().between(0, 70_000).map(size -> {
            var bytes = new byte[size];
            new Random(size).nextBytes(bytes);
            return bytes;
        });
        Arbitrary<Header> header =
                Combinators.combine(Arbitraries.strings().ofMaxLength(8), small).as(Header::new);
        return Combinators.combine(
                        Arbitraries.longs().between(0, NOW_MS),
                        small,
                        Arbitraries.oneOf(small, small, large),
                        header.list().ofMaxSize(3))
                .as((time, key, value, headers) -> new LogRecord(0, time, key, value, headers))
                .list()
                .ofMinSize(1)
                .ofMaxSize(12)
                .map(KafkaAgreementTest::numbered);
    }

    @Property(tries = 200, seed = "1")
    void kafkaReadsWhatWeBuild(@ForAll("records") List<LogRecord> records, @ForAll Compression compression) {
        RecordBatch batch = build(records, compression);

        MutableRecordBatch seen = asKafkaBatch(batch);

        assertThat(readByKafka(seen)).isEqualTo(records);
        assertThat(seen.compressionType().name()).isEqualTo(compression.name());
        assertThat(seen.producerId()).isEqualTo(7);
        assertThat(seen.producerEpoch()).isEqualTo((short) 3);
        assertThat(seen.lastSequence()).isEqualTo(batch.lastSequence());
        assertThat(seen.maxTimestamp())
                .isEqualTo(
                        records.stream().mapToLong(LogRecord::timestamp).max().orElseThrow());
    }

    @Property(tries = 200, seed = "2")
    void weAcceptAndReadWhatKafkaBuilds(@ForAll("records") List<LogRecord> records, @ForAll Compression compression) {
        ByteBuffer sent = buildByKafka(records, compression);
        ByteBuffer direct =
                ByteBuffer.allocateDirect(sent.remaining() + 5).position(5).put(sent.duplicate());

        RecordBatch batch = BatchValidator.validate(direct.position(5), rules(TimestampType.CREATE_TIME, null), NOW_MS);

        assertThat(batch.bytes()).as("stored as sent").isEqualTo(sent);
        assertThat(Batches.read(batch)).isEqualTo(records);
    }

    @Property(tries = 50, seed = "3")
    void plainBatchesAreTheSameByteForByte(@ForAll("records") List<LogRecord> records) {
        assertThat(build(records, Compression.NONE).bytes()).isEqualTo(buildByKafka(records, Compression.NONE));
    }

    @Property(tries = 200, seed = "4")
    void kafkaReadsWhatWeRecompressAndStamp(
            @ForAll("records") List<LogRecord> records, @ForAll Compression sent, @ForAll Compression required) {
        RecordBatch batch = BatchValidator.validate(
                buildByKafka(records, sent), rules(TimestampType.LOG_APPEND_TIME, required), NOW_MS);
        batch.stamp(100, 4);

        List<LogRecord> expected = records.stream()
                .map(it -> new LogRecord(100 + it.offset(), NOW_MS, it.key(), it.value(), it.headers()))
                .toList();
        assertThat(readByKafka(asKafkaBatch(batch))).isEqualTo(expected);
        assertThat(Batches.read(batch)).isEqualTo(expected);
        assertThat(asKafkaBatch(batch).partitionLeaderEpoch()).isEqualTo(4);
        assertThat(batch.compression()).isEqualTo(required);
    }

    @Property(seed = "5")
    void keysLandWhereKafkaPutsThem(@ForAll byte[] key, @ForAll @IntRange(min = 1) int partitions) {
        assertThat(KeyPartitioner.partitionFor(key, partitions))
                .isEqualTo(BuiltInPartitioner.partitionForKey(key, partitions));
    }

    @Property(tries = 200, seed = "5")
    void kafkaReadsWhatCompactionLeavesOfItsBatches(
            @ForAll("records") List<LogRecord> records, @ForAll Compression compression, @ForAll short keptBits) {
        var batch = RecordBatch.at(buildByKafka(records, compression), 0);
        List<LogRecord> kept = records.stream()
                .filter(it -> (keptBits >> it.offset() & 1) == 1)
                .toList();

        MutableRecordBatch seen =
                asKafkaBatch(CompactedBatches.filter(batch, cursor -> (keptBits >> cursor.offset() & 1) == 1));

        assertThat(readByKafka(seen)).isEqualTo(kept);
        assertThat(seen.baseOffset()).isZero();
        assertThat(seen.lastOffset()).isEqualTo(batch.lastOffset());
        assertThat(seen.lastSequence()).isEqualTo(batch.lastSequence());
        assertThat(seen.compressionType().name()).isEqualTo(kept.isEmpty() ? "NONE" : compression.name());
        assertThat(seen.maxTimestamp())
                .isEqualTo(kept.stream().mapToLong(LogRecord::timestamp).max().orElse(batch.maxTimestamp()));
    }

    @Property(tries = 50, seed = "6")
    void markersAreKafkasByteForByte(
            @ForAll boolean commit, @ForAll @IntRange(max = Integer.MAX_VALUE) int coordinatorEpoch) {
        var marker = new Marker(7, (short) 3, commit, coordinatorEpoch);
        var kafkas =
                new EndTransactionMarker(commit ? ControlRecordType.COMMIT : ControlRecordType.ABORT, coordinatorEpoch);
        ByteBuffer expected = MemoryRecords.withEndTransactionMarker(NOW_MS, 7, (short) 3, kafkas)
                .buffer();

        assertThat(marker.toBatch(NOW_MS).bytes()).isEqualTo(expected);
        assertThat(expected.remaining()).isEqualTo(Marker.BATCH_BYTES);
        RecordBatch doomed = CompactedBatches.withDeleteHorizon(marker.toBatch(NOW_MS), NOW_MS + 5);
        assertThat(asKafkaBatch(doomed).deleteHorizonMs()).hasValue(NOW_MS + 5);
        assertThat(Marker.of(doomed)).isEqualTo(marker);
    }

    private static BatchRules rules(TimestampType type, Compression required) {
        return new BatchRules(2 << 20, type, Long.MAX_VALUE, 0, false, required);
    }

    private static List<LogRecord> numbered(List<LogRecord> records) {
        var numbered = new ArrayList<LogRecord>();
        records.forEach(
                it -> numbered.add(new LogRecord(numbered.size(), it.timestamp(), it.key(), it.value(), it.headers())));
        return numbered;
    }

    private static RecordBatch build(List<LogRecord> records, Compression compression) {
        var builder = new BatchBuilder(compression).producer(7, (short) 3, Integer.MAX_VALUE - 3);
        records.forEach(it -> builder.add(it.timestamp(), it.key(), it.value(), it.headers()));
        return builder.build();
    }

    private static ByteBuffer buildByKafka(List<LogRecord> records, Compression compression) {
        var codec = org.apache.kafka.common.compress.Compression.of(
                compression.name().toLowerCase(Locale.ROOT));
        SimpleRecord[] converted = records.stream()
                .map(it -> new SimpleRecord(
                        it.timestamp(),
                        it.key(),
                        it.value(),
                        it.headers().stream()
                                .map(header -> new RecordHeader(header.key(), header.value()))
                                .toArray(RecordHeader[]::new)))
                .toArray(SimpleRecord[]::new);
        return MemoryRecords.withIdempotentRecords(codec.build(), 7, (short) 3, Integer.MAX_VALUE - 3, converted)
                .buffer();
    }

    private static MutableRecordBatch asKafkaBatch(RecordBatch batch) {
        MutableRecordBatch seen = MemoryRecords.readableRecords(batch.bytes())
                .batches()
                .iterator()
                .next();
        seen.ensureValid();
        return seen;
    }

    private static List<LogRecord> readByKafka(MutableRecordBatch batch) {
        var records = new ArrayList<LogRecord>();
        batch.forEach(it -> records.add(new LogRecord(
                it.offset(),
                it.timestamp(),
                toArray(it.key()),
                toArray(it.value()),
                Stream.of(it.headers())
                        .map(header -> new Header(header.key(), header.value()))
                        .toList())));
        return records;
    }

    private static byte[] toArray(ByteBuffer buffer) {
        return org.apache.kafka.common.utils.Utils.toNullableArray(buffer);
    }
}
