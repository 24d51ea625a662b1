package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static io.millrace.system.kafka.KafkaBatches.edited;
import static io.millrace.system.kafka.KafkaBatches.idempotent;
import static io.millrace.system.kafka.KafkaBatches.timed;
import static io.millrace.system.kafka.KafkaBatches.values;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.position;
import static io.millrace.system.kafka.KafkaRequests.produceRequest;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProduceTest extends OneBrokerFixture {
    private static final Compression GZIP = Compression.gzip().build();

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip", "snappy", "lz4", "zstd"})
    void batchesKeepTheirCodec(String codec) throws IOException {
        wire.produce(topic, batch(Compression.of(codec).build(), "a", "b"));
        var fetched = wire.fetch(topic, position(0, 0));

        assertThat(only(KafkaBatches.in(fetched)).compressionType().name).isEqualTo(codec);
        assertThat(values(fetched)).containsExactly("a", "b");
    }

    @Test
    void zstdNeedsVersionSeven() throws IOException {
        var request = produceRequest(topic, 0, batch(Compression.zstd().build(), "a"));

        assertRefused(wire.produce(request, 6), Errors.UNSUPPORTED_COMPRESSION_TYPE);
        assertThat(wire.produce(request, 7).baseOffset()).isZero();
    }

    @Test
    void aDamagedBatchIsRefusedAndChangesNothing() throws IOException {
        MemoryRecords flipped = batch("a", "b");
        flipped.buffer().put(flipped.sizeInBytes() - 2, (byte) 'X');
        MemoryRecords whole = batch("a");

        assertRefused(wire.produce(topic, flipped), Errors.CORRUPT_MESSAGE);
        assertThat(wire.produce(topic, flipped).errorMessage()).containsIgnoringCase("CRC");
        assertRefused(wire.produce(topic, null), Errors.INVALID_RECORD);
        assertRefused(wire.produce(topic, MemoryRecords.EMPTY), Errors.INVALID_RECORD);
        assertRefused(
                wire.produce(topic, MemoryRecords.readableRecords(whole.buffer().limit(whole.sizeInBytes() - 3))),
                Errors.INVALID_RECORD);
        for (Compression codec : List.of(Compression.NONE, GZIP)) {
            for (int count : new int[] {1, 3}) {
                assertRefused(
                        wire.produce(
                                topic,
                                edited(
                                        batch(codec, "a", "b"),
                                        bytes -> bytes.putInt(KafkaBatches.RECORD_COUNT_AT, count))),
                        Errors.INVALID_RECORD);
            }
        }
        assertThat(wire.produce(topic, batch("kept")).baseOffset()).isZero();
    }

    @Test
    void aWrongAddressOrAcksIsRefused() throws IOException {
        var lost = produceRequest(TestTopic.absent(), 0, batch("a"));

        assertRefused(wire.produce(lost, 12), Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertRefused(wire.produce(lost, 13), Errors.UNKNOWN_TOPIC_ID);
        assertRefused(wire.produce(produceRequest(topic, 1, batch("a")), 13), Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertRefused(wire.produce(produceRequest(topic, -1, batch("a")), 13), Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertRefused(
                wire.produce(produceRequest(topic, 0, batch("a")).setAcks((short) 2), 13),
                Errors.INVALID_REQUIRED_ACKS);
        assertThat(wire.read(topic)).isEmpty();
    }

    @Test
    void eachPartitionOfARequestHasItsOwnResult() throws IOException {
        var request = produceRequest(topic, 0, batch("kept"));
        request.topicData()
                .mustAdd(only(produceRequest(TestTopic.absent(), 0, batch("lost"))
                                .topicData())
                        .duplicate());

        assertThat(wire.call(request, 13, ProduceResponseData.class).responses())
                .extracting(
                        each -> Errors.forCode(only(each.partitionResponses()).errorCode()))
                .containsExactly(Errors.NONE, Errors.UNKNOWN_TOPIC_ID);
        assertThat(wire.read(topic)).containsExactly("kept");
    }

    @Test
    void aLongNameIsNotRepeatedForEachPartition() throws IOException {
        var request = produceRequest(new TestTopic("x".repeat(30_000), Uuid.ZERO_UUID), 0, MemoryRecords.EMPTY);
        TopicProduceData data = only(request.topicData());
        data.setPartitionData(Collections.nCopies(60_000, only(data.partitionData())));

        assertThat(only(wire.call(request, 12, ProduceResponseData.class).responses())
                        .partitionResponses())
                .hasSize(60_000)
                .allMatch(each -> each.errorMessage().length() < 100);
    }

    @Test
    void theSizeLimitCountsCompressedBytes() throws IOException {
        String large = "x".repeat(1_100_000);

        assertRefused(wire.produce(topic, batch(large)), Errors.MESSAGE_TOO_LARGE);
        assertThat(wire.produce(topic, batch(GZIP, large)).baseOffset()).isZero();
    }

    @Test
    void aCompactedTopicNeedsKeys() throws IOException {
        assertRefused(wire.produce(wire.create(1, "cleanup.policy=compact"), batch("keyless")), Errors.INVALID_RECORD);
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip"})
    void timestampsMayBeMinutesAheadButNotHours(String codec) throws IOException {
        long nowMs = System.currentTimeMillis();
        Compression compression = Compression.of(codec).build();

        assertRefused(
                wire.produce(topic, timed(compression, nowMs, nowMs + TimeUnit.HOURS.toMillis(2))),
                Errors.INVALID_TIMESTAMP);
        assertThat(wire.produce(topic, timed(compression, nowMs + TimeUnit.MINUTES.toMillis(10)))
                        .baseOffset())
                .isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip"})
    void anUnsetMaxTimestampIsFilledIn(String codec) throws IOException {
        wire.produce(
                topic,
                edited(
                        timed(Compression.of(codec).build(), 10, 19, 15),
                        bytes -> bytes.putLong(KafkaBatches.MAX_TIMESTAMP_AT, -1)));

        assertThat(only(KafkaBatches.in(wire.fetch(topic, position(0, 0)))).maxTimestamp())
                .isEqualTo(19);
        assertThat(wire.offset(topic, 11).offset()).isOne();
    }

    @Test
    void logAppendTimeReplacesTheProducers() throws IOException {
        TestTopic stamped = wire.create(1, "message.timestamp.type=LogAppendTime");
        long beforeMs = System.currentTimeMillis();
        long appendMs = wire.produce(stamped, timed(GZIP, 5)).logAppendTimeMs();
        RecordBatch stored = only(KafkaBatches.in(wire.fetch(stamped, position(0, 0))));

        assertThat(appendMs).isBetween(beforeMs, System.currentTimeMillis());
        assertThat(stored.timestampType()).isEqualTo(TimestampType.LOG_APPEND_TIME);
        assertThat(stored.iterator().next().timestamp()).isEqualTo(appendMs);
        assertThat(wire.produce(topic, batch("a")).logAppendTimeMs()).isEqualTo(-1);
    }

    @Test
    void theLastFiveBatchesCanBeSentAgainButAGapIsRefused() throws IOException {
        long producer = wire.producerId();
        for (int index : new int[] {0, 1, 2, 3, 4, 5, 6, 2, 6, 4, 3, 5}) {
            assertThat(wire.produce(topic, idempotent(producer, 2 * index, "a", "b"))
                            .baseOffset())
                    .isEqualTo(2L * index);
        }

        assertRefused(wire.produce(topic, idempotent(producer, 15, "gap")), Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);
        assertThat(wire.read(topic)).hasSize(14);
        assertThat(wire.producerId()).isNotEqualTo(producer);
    }

    @Test
    void aSecondBatchCannotOvertakeAFirstThatCameBeforeItsPartition() throws IOException {
        long producer = wire.producerId();
        var first = produceRequest(topic, 1, idempotent(producer, 0, "first"));
        var second = produceRequest(topic, 1, idempotent(producer, 1, "second"));
        assertRefused(wire.produce(first, 13), Errors.UNKNOWN_TOPIC_OR_PARTITION);
        var growth = new CreatePartitionsRequestData();
        growth.topics()
                .add(new CreatePartitionsTopic()
                        .setName(topic.name())
                        .setCount(2)
                        .setAssignments(null));
        wire.call(growth, 3, CreatePartitionsResponseData.class);

        assertRefused(wire.produce(second, 13), Errors.NOT_LEADER_OR_FOLLOWER);
        assertThat(wire.produce(first, 13).baseOffset()).isZero();
        assertThat(wire.produce(second, 13).baseOffset()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip"})
    void everyInvalidRecordIsNamedAndATimestampDecidesTheError(String codec) throws IOException {
        long nowMs = System.currentTimeMillis();
        byte[] key = {1};
        var refused = wire.produce(
                wire.create(1, "cleanup.policy=compact", "message.timestamp.before.max.ms=600000"),
                MemoryRecords.withRecords(
                        Compression.of(codec).build(),
                        new SimpleRecord(nowMs, null, key),
                        new SimpleRecord(nowMs, key, key),
                        new SimpleRecord(2 * nowMs, key, key),
                        new SimpleRecord(5, key, key),
                        new SimpleRecord(5, null, key)));

        assertRefused(refused, Errors.INVALID_TIMESTAMP);
        assertThat(refused.errorMessage()).endsWith("Also invalid: 2, 3, 4.");
        assertThat(refused.recordErrors())
                .extracting(each -> each.batchIndex() + ": " + each.batchIndexErrorMessage())
                .containsExactly(
                        "0: Record 0 has no key, which a compacted topic requires.",
                        "2: Record 2 has a timestamp more than 3600000 ms ahead of the broker's clock.",
                        "3: Record 3 has a timestamp more than 600000 ms behind the broker's clock.",
                        "4: Record 4 has no key, which a compacted topic requires.");
    }

    @Test
    void aResponseNamesAtMostTenThousandRecords() throws IOException {
        var request = produceRequest(wire.create(1, "cleanup.policy=compact"), 0, timed(GZIP, new long[6000]));
        TopicProduceData data = only(request.topicData());
        data.setPartitionData(Collections.nCopies(3, only(data.partitionData())));

        assertThat(only(wire.call(request, 13, ProduceResponseData.class).responses())
                        .partitionResponses())
                .allMatch(each -> each.errorMessage().endsWith("19 and 5980 more."))
                .extracting(each -> each.recordErrors().size())
                .containsExactly(6000, 4000, 0);
    }

    private static void assertRefused(PartitionProduceResponse result, Errors error) {
        assertThat(Errors.forCode(result.errorCode())).as(result.errorMessage()).isEqualTo(error);
        assertThat(result.baseOffset()).isEqualTo(-1);
    }
}
