package io.millrace.system.grpc;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.OUT_OF_RANGE;
import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.GrpcStubs.fetch;
import static io.millrace.system.grpc.GrpcStubs.produce;
import static io.millrace.system.grpc.GrpcStubs.record;
import static io.millrace.system.grpc.GrpcStubs.values;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.Boundary;
import io.millrace.v1.Compression;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.GetOffsetRequest;
import io.millrace.v1.GetOffsetResponse;
import io.millrace.v1.Header;
import io.millrace.v1.InitProducerRequest;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.ProduceResponse;
import io.millrace.v1.ProducerSequence;
import io.millrace.v1.RecordPosition;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.StoredRecord;
import io.millrace.v1.TimestampType;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PlainRecordsTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3);

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    @Test
    void aTransactionalIdThatWasNeverInitialisedIsNamedAsTheCause() {
        var request = produce(stubs.topicLedBy(2), "x")
                .setPartition(0)
                .setTransactionalId("unknown")
                .setProducer(ProducerSequence.getDefaultInstance())
                .build();

        assertRefused(
                Status.Code.FAILED_PRECONDITION,
                "INVALID_PRODUCER_ID_MAPPING",
                () -> stubs.records(1).produce(request));
    }

    @Test
    void theFirstWriteCreatesTheTopicAndEveryNodeServesIt() {
        String topic = GrpcStubs.newName();
        for (int node = 1; node <= 3; node++) {
            ProduceResponse reply =
                    stubs.records(node).produce(produce(topic, "via " + node).build());
            assertThat(reply.getPositions(0).getOffset()).isEqualTo(node - 1);
        }
        for (int node = 1; node <= 3; node++) {
            assertThat(stubs.readAll(node, topic, 0)).containsExactly("via 1", "via 2", "via 3");
        }
    }

    @Test
    void absentAndEmptyFieldsStayApart() {
        String topic = stubs.topicLedBy(2);
        var headers = List.of(
                Header.newBuilder().setKey("ключ").setValue(ByteString.EMPTY).build(),
                Header.newBuilder().setKey("ключ").build());
        stubs.records(1)
                .produce(produce(topic)
                        .addRecords(NewRecord.newBuilder()
                                .setKey(ByteString.EMPTY)
                                .setTimestampMs(0)
                                .addAllHeaders(headers))
                        .addRecords(record("").setTimestampMs(7))
                        .build());

        var stored = StoredRecord.newBuilder()
                .setTimestampType(TimestampType.TIMESTAMP_TYPE_CREATE_TIME)
                .build();
        assertThat(stubs.records(3).fetch(fetch(topic, 0).build()).getRecordsList())
                .containsExactly(
                        stored.toBuilder()
                                .setOffset(0)
                                .setKey(ByteString.EMPTY)
                                .addAllHeaders(headers)
                                .build(),
                        stored.toBuilder()
                                .setOffset(1)
                                .setValue(ByteString.EMPTY)
                                .setTimestampMs(7)
                                .build());
    }

    @Test
    void keysLandWhereKafkasHashPutsThem() {
        String topic = stubs.topicLedBy(1, 2, 3);
        List<String> keys = IntStream.range(0, 30).mapToObj(i -> "key " + i).toList();
        var request = produce(topic);
        keys.forEach(key -> request.addRecords(record(key).setKey(copyFromUtf8(key))));

        List<RecordPosition> positions =
                stubs.records(1).produce(request.build()).getPositionsList();

        assertThat(positions).hasSameSizeAs(keys);
        for (int i = 0; i < keys.size(); i++) {
            int expected = (Utils.murmur2(keys.get(i).getBytes(UTF_8)) & Integer.MAX_VALUE) % 3;
            assertThat(positions.get(i).getPartition()).isEqualTo(expected);
            assertThat(stubs.readAll(2, topic, expected)
                            .get((int) positions.get(i).getOffset()))
                    .isEqualTo(keys.get(i));
        }
    }

    @Test
    void keylessRecordsStayTogetherAndRequestsTakeTurns() {
        String topic = stubs.topicLedBy(1, 2, 3);
        for (int i = 0; i < 3; i++) {
            stubs.records(1).produce(produce(topic, "a", "b").build());
        }
        for (int partition = 0; partition < 3; partition++) {
            assertThat(stubs.readAll(1, topic, partition)).containsExactly("a", "b");
        }
    }

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"COMPRESSION_UNSPECIFIED", "UNRECOGNIZED"})
    void aFetchStartsInTheMiddleOfABatch(Compression codec) {
        String topic = stubs.topicLedBy(1);
        stubs.records(1).produce(produce(topic, "0", "1").setCompression(codec).build());
        stubs.records(2).produce(produce(topic, "2", "3").setCompression(codec).build());

        assertThat(values(stubs.records(1).fetch(fetch(topic, 1).build()))).containsExactly("1", "2", "3");
        assertThat(values(stubs.records(2).fetch(fetch(topic, 3).build()))).containsExactly("3");
        FetchResponse two =
                stubs.records(3).fetch(fetch(topic, 1).setMaxRecords(2).build());
        assertThat(values(two)).containsExactly("1", "2");
        assertThat(two.getNextOffset()).isEqualTo(3);
        assertThat(two.getHighWatermark()).isEqualTo(4);
    }

    @Test
    void aReplyIsBoundedAfterDecompression() {
        String topic = stubs.topicLedBy(1);
        var request = produce(topic).setCompression(Compression.COMPRESSION_ZSTD);
        IntStream.range(0, 80).forEach(i -> request.addRecords(record("x".repeat(100_000))));
        stubs.records(1).produce(request.build());

        assertThat(stubs.records(2).fetch(fetch(topic, 0).build()).getRecordsList())
                .hasSize(10);
        assertThat(stubs.records(2)
                        .fetch(fetch(topic, 5).setMaxBytes(1).build())
                        .getNextOffset())
                .isEqualTo(6);
        assertThat(stubs.readAll(2, topic, 0)).hasSize(80);
    }

    @Test
    void aWaitingFetchIsWokenThroughAnotherNode() throws Exception {
        String topic = stubs.topicLedBy(1);
        var waiting = RecordServiceGrpc.newFutureStub(stubs.channel(2))
                .fetch(fetch(topic, 0).setMaxWaitMs(600_000).build());
        assertThat(stubs.records(2)
                        .fetch(fetch(topic, 0).setMaxWaitMs(100).build())
                        .getRecordsList())
                .isEmpty();
        assertThat(waiting.isDone()).isFalse();

        stubs.records(3).produce(produce(topic, "news").build());

        assertThat(values(waiting.get(30, SECONDS))).containsExactly("news");
    }

    @Test
    void offsetsAreFoundByTime() {
        String topic = stubs.topicLedBy(1);
        var request = produce(topic);
        List.of(2, 4, 6).forEach(time -> request.addRecords(record("v").setTimestampMs(time)));
        stubs.records(1).produce(request.build());
        var query = GetOffsetRequest.newBuilder().setTopic(topic);

        assertThat(stubs.records(2).getOffset(query.setTimestampMs(3).build()))
                .isEqualTo(GetOffsetResponse.newBuilder()
                        .setOffset(1)
                        .setTimestampMs(4)
                        .build());
        assertThat(stubs.records(2).getOffset(query.setTimestampMs(7).build()).hasOffset())
                .isFalse();
        assertThat(stubs.records(1)
                        .getOffset(query.setBoundary(Boundary.BOUNDARY_EARLIEST).build()))
                .isEqualTo(GetOffsetResponse.newBuilder().setOffset(0).build());
    }

    @Test
    void forwardedRecordsGetTheLeadersLogAppendTime() {
        String topic = stubs.topicLedBy(Map.of("message.timestamp.type", "LogAppendTime"), 1);
        long beforeMs = System.currentTimeMillis();
        stubs.records(2)
                .produce(
                        produce(topic).addRecords(record("v").setTimestampMs(1)).build());

        StoredRecord stored = stubs.records(3).fetch(fetch(topic, 0).build()).getRecords(0);
        assertThat(stored.getTimestampType()).isEqualTo(TimestampType.TIMESTAMP_TYPE_LOG_APPEND_TIME);
        assertThat(stored.getTimestampMs()).isGreaterThanOrEqualTo(beforeMs);
    }

    @Test
    void aRepeatedRequestIsWrittenOnce() {
        String topic = stubs.topicLedBy(1);
        long id = stubs.records(2)
                .initProducer(InitProducerRequest.getDefaultInstance())
                .getId();
        var producer = ProducerSequence.newBuilder().setId(id);
        ProduceRequest request =
                produce(topic, "a", "b").setPartition(0).setProducer(producer).build();

        assertThat(stubs.records(2).produce(request)).isEqualTo(stubs.records(3).produce(request));
        assertRefused(
                FAILED_PRECONDITION,
                "OUT_OF_ORDER_SEQUENCE_NUMBER",
                () -> stubs.records(2)
                        .produce(request.toBuilder()
                                .setProducer(producer.setSequence(5))
                                .build()));
        assertThat(stubs.readAll(1, topic, 0)).containsExactly("a", "b");
    }

    @Test
    void oneBadRecordRefusesEveryPartition() {
        String topic = stubs.topicLedBy(Map.of("max.message.bytes", "1000"), 1, 2, 3);
        var request = produce(topic);
        IntStream.range(0, 20).forEach(i -> request.addRecords(record("good").setKey(copyFromUtf8("key " + i))));
        ProduceRequest good = request.build();

        assertRefused(
                INVALID_ARGUMENT,
                "MESSAGE_TOO_LARGE",
                () -> stubs.records(1)
                        .produce(good.toBuilder()
                                .addRecords(record("x".repeat(1000)))
                                .build()));
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_TIMESTAMP",
                () -> stubs.records(1)
                        .produce(good.toBuilder()
                                .addRecords(record("x").setTimestampMs(Long.MAX_VALUE))
                                .build()));

        for (int partition = 0; partition < 3; partition++) {
            assertThat(stubs.endOffset(1, topic, partition)).isZero();
        }
    }

    @Test
    void malformedWritesCreateNoTopic() {
        String topic = GrpcStubs.newName();
        var records = stubs.records(1);
        for (var request : List.of(
                produce(topic),
                produce(topic, "v").setPartition(-1),
                produce(topic).addRecords(record("v").setTimestampMs(-5)),
                produce(topic, "v").setProducer(ProducerSequence.getDefaultInstance()),
                produce(topic, "v")
                        .setPartition(0)
                        .setProducer(ProducerSequence.newBuilder().setEpoch(40_000)))) {
            assertRefused(INVALID_ARGUMENT, "INVALID_REQUEST", () -> records.produce(request.build()));
        }
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_REQUIRED_ACKS",
                () -> records.produce(produce(topic, "v").setAcksValue(9).build()));
        assertRefused(
                INVALID_ARGUMENT,
                "UNSUPPORTED_COMPRESSION_TYPE",
                () -> records.produce(produce(topic, "v").setCompressionValue(9).build()));
        for (String name : List.of("", "../up", "x".repeat(100_000), "你".repeat(249))) {
            assertRefused(
                    INVALID_ARGUMENT,
                    "INVALID_TOPIC_EXCEPTION",
                    () -> records.produce(produce(name, "v").build()));
        }
        assertThat(assertRefused(
                        NOT_FOUND,
                        "UNKNOWN_TOPIC_OR_PARTITION",
                        () -> records.fetch(fetch(topic, 0).build())))
                .contains(topic);
    }

    @Test
    void aRequestOfCountlessEmptyPartsIsRefusedUnparsed() {
        String topic = stubs.topicLedBy(1);
        var manyHeaders = NewRecord.newBuilder()
                .addAllHeaders(Collections.nCopies(1_000, Header.getDefaultInstance()))
                .build();
        var request = produce(topic)
                .addAllRecords(Collections.nCopies(1_001, manyHeaders))
                .build();

        assertThat(assertRefused(
                        INVALID_ARGUMENT,
                        "INVALID_REQUEST",
                        () -> stubs.records(1).produce(request)))
                .contains("fields");
        assertThat(stubs.endOffset(1, topic, 0)).isZero();
    }

    @Test
    void badReadsAreRefusedAlikeByLeaderAndForwarder() {
        String topic = stubs.topicLedBy(1);
        for (int node = 1; node <= 2; node++) {
            var records = stubs.records(node);
            assertRefused(
                    OUT_OF_RANGE,
                    "OFFSET_OUT_OF_RANGE",
                    () -> records.fetch(fetch(topic, 1).build()));
            assertRefused(
                    OUT_OF_RANGE,
                    "OFFSET_OUT_OF_RANGE",
                    () -> records.fetch(fetch(topic, -1).build()));
            assertRefused(
                    NOT_FOUND,
                    "UNKNOWN_TOPIC_OR_PARTITION",
                    () -> records.fetch(fetch(topic, 0).setPartition(1).build()));
            assertRefused(
                    INVALID_ARGUMENT,
                    "INVALID_REQUEST",
                    () -> records.fetch(fetch(topic, 0).setMaxBytes(-1).build()));
            assertRefused(
                    INVALID_ARGUMENT,
                    "INVALID_REQUEST",
                    () -> records.getOffset(
                            GetOffsetRequest.newBuilder().setTopic(topic).build()));
        }
    }
}
