package io.millrace.system.grpc;

import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.GrpcStubs.produce;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.grpc.StatusException;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.BatchResult;
import io.millrace.v1.DeleteTopicRequest;
import io.millrace.v1.FetchBatchesRequest;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.NewBatch;
import io.millrace.v1.PartitionBatches;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.RecordError;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BatchStreamsTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3);

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    @Test
    void pipelinedBatchesKeepTheirOrderWhetherLocalOrForwarded() throws Exception {
        String topic = stubs.topicLedBy(1, 2);
        List<String> values = IntStream.range(0, 300).mapToObj(String::valueOf).toList();
        var stream = stubs.streams(1).produceBatches();
        for (String value : values) {
            stream.write(GrpcBatches.request(GrpcBatches.of(topic, 0, value), GrpcBatches.of(topic, 1, value)));
        }
        stream.halfClose();

        for (long offset = 0; offset < values.size(); offset++) {
            assertThat(stream.read().getResultsList())
                    .extracting(BatchResult::getBaseOffset)
                    .containsExactly(offset, offset);
        }
        assertThat(stream.read()).isNull();
        assertThat(stubs.readAll(3, topic, 0)).isEqualTo(values);
        assertThat(stubs.readAll(3, topic, 1)).isEqualTo(values);
    }

    @Test
    void aRefusedBatchStopsNeitherItsNeighboursNorTheStream() throws Exception {
        String topic = stubs.topicLedBy(2);
        NewBatch good = GrpcBatches.of(topic, 0, "good");
        byte[] flipped = good.getBatch().toByteArray();
        flipped[flipped.length - 2] ^= 1;
        var stream = stubs.streams(1).produceBatches();

        stream.write(GrpcBatches.request(
                good.toBuilder().setBatch(ByteString.copyFrom(flipped)).build(),
                good.toBuilder().clearBatch().build(),
                good.toBuilder().setPartition(1).build(),
                good));

        assertThat(stream.read().getResultsList())
                .extracting(
                        result -> result.getRefusal().getName(),
                        BatchResult::getBaseOffset,
                        BatchResult::getMaybeWritten)
                .containsExactly(
                        tuple("CORRUPT_MESSAGE", -1L, false),
                        tuple("INVALID_RECORD", -1L, false),
                        tuple("UNKNOWN_TOPIC_OR_PARTITION", -1L, false),
                        tuple("", 0L, false));
        stream.write(GrpcBatches.request(good));
        assertThat(stream.read().getResults(0).getBaseOffset()).isEqualTo(1);
    }

    @Test
    void aMalformedRequestEndsTheStreamAfterTheEarlierAnswers() throws Exception {
        String topic = stubs.topicLedBy(2);
        var request = GrpcBatches.request(GrpcBatches.of(topic, 0, "once"));
        var stream = stubs.streams(1).produceBatches();
        stream.write(request);
        stream.write(request.toBuilder().setTimeoutMs(-1).build());

        assertThat(stream.read().getResults(0).hasRefusal()).isFalse();
        assertThatThrownBy(stream::read).isInstanceOf(StatusException.class).hasMessageContaining("timeout_ms");
        assertThat(stubs.readAll(1, topic, 0)).containsExactly("once");
    }

    @Test
    void oneStreamFollowsPartitionsOnEveryNode() {
        String topic = stubs.topicLedBy(1, 2, 3);
        Iterator<FetchBatchesResponse> stream = stubs.records(1).fetchBatches(GrpcBatches.from(topic, 0, 0, 0));

        for (int turn = 0; turn < 6; turn++) {
            stubs.records(2)
                    .produce(produce(topic, "turn " + turn)
                            .setPartition(turn % 3)
                            .build());
            PartitionBatches news = stream.next().getPartitions(0);
            assertThat(news.getPartition()).isEqualTo(turn % 3);
            assertThat(GrpcBatches.values(news)).containsExactly("turn " + turn);
            assertThat(news.getNextOffset()).isEqualTo(turn / 3 + 1);
        }
    }

    @Test
    void quietPartitionsStayFollowedThroughChangesOfTheMetadata() {
        String topic = stubs.topicLedBy(1, 1, 1);
        Iterator<FetchBatchesResponse> stream = stubs.records(1).fetchBatches(GrpcBatches.from(topic, 0, 0, 0));

        for (int partition : new int[] {0, 0, 0, 1, 0, 2, 1}) {
            String value = stubs.topicLedBy(2);
            stubs.records(1)
                    .produce(produce(topic, value).setPartition(partition).build());
            assertThat(stream.next().getPartitionsList())
                    .extracting(PartitionBatches::getPartition, GrpcBatches::values)
                    .containsExactly(tuple(partition, List.of(value)));
        }
    }

    @Test
    void aPartitionWithABacklogDoesNotStarveItsNeighbours() {
        String topic = stubs.topicLedBy(1, 1, 1);
        for (int i = 0; i < 12; i++) {
            stubs.records(1).produce(produce(topic, "value").setPartition(i % 3).build());
        }
        Iterator<FetchBatchesResponse> stream = stubs.records(1)
                .fetchBatches(GrpcBatches.from(topic, 0, 0, 0).toBuilder()
                        .setMaxBytes(1)
                        .build());

        for (int i = 0; i < 12; i++) {
            assertThat(stream.next().getPartitionsList())
                    .extracting(PartitionBatches::getPartition, PartitionBatches::getNextOffset)
                    .containsExactly(tuple(i % 3, i / 3 + 1L));
        }
    }

    @Test
    void refusedPartitionsDropOutAndTheLastEndsTheStream() {
        String topic = stubs.topicLedBy(1, 2);
        Iterator<FetchBatchesResponse> stream = stubs.records(1).fetchBatches(GrpcBatches.from(topic, 99, 0));
        assertThat(stream.next().getPartitions(0).getRefusal().getName()).isEqualTo("OFFSET_OUT_OF_RANGE");

        stubs.admin(3)
                .deleteTopic(DeleteTopicRequest.newBuilder().setName(topic).build());

        assertThat(stream.next().getPartitions(0).getRefusal().getName()).isEqualTo("UNKNOWN_TOPIC_OR_PARTITION");
        assertThat(stream.hasNext()).isFalse();
    }

    @Test
    void aBadSubscriptionIsRefusedAtOnce() {
        FetchBatchesRequest one = GrpcBatches.from(stubs.topicLedBy(1), 0);
        var records = stubs.records(1);
        assertRefused(
                Status.Code.INVALID_ARGUMENT,
                "INVALID_REQUEST",
                () -> records.fetchBatches(one.toBuilder().mergeFrom(one).build())
                        .next());
        assertRefused(
                Status.Code.INVALID_ARGUMENT,
                "INVALID_REQUEST",
                () -> records.fetchBatches(FetchBatchesRequest.getDefaultInstance())
                        .next());
        assertRefused(
                Status.Code.NOT_FOUND,
                "UNKNOWN_TOPIC_OR_PARTITION",
                () -> records.fetchBatches(GrpcBatches.from("absent", 0)).next());
    }

    @Test
    void aReaderThatPausesPausesTheBroker() {
        String topic = stubs.topicLedBy(1);
        int count = 48;
        String value = "x".repeat(1_000_000);
        for (int i = 0; i < count; i++) {
            stubs.records(1).produce(produce(topic, value).build());
        }
        var stats = CLUSTER.broker(1).stats();
        long before = stats.topics().total().fetchedBytes();
        Iterator<FetchBatchesResponse> stream = stubs.records(1).fetchBatches(GrpcBatches.from(topic, 0));
        var sizes = new ArrayList<>(
                List.of(GrpcBatches.values(stream.next().getPartitions(0)).size()));

        var last = new AtomicLong();
        await().during(Duration.ofMillis(500))
                .until(() -> last.getAndSet(stats.topics().total().fetchedBytes())
                        == stats.topics().total().fetchedBytes());
        assertThat(stats.topics().total().fetchedBytes() - before).isLessThan((long) count * value.length() / 2);

        while (sizes.size() < count) {
            sizes.add(GrpcBatches.values(stream.next().getPartitions(0)).size());
        }
        assertThat(sizes).containsOnly(1);
    }

    @Test
    void invalidRecordsAreNamedWhetherTheirBatchIsLocalOrForwarded() throws Exception {
        String topic = stubs.topicLedBy(1, 2);
        var stream = stubs.streams(1).produceBatches();
        stream.write(GrpcBatches.request(withTwoRecordsFromTheFuture(topic, 0), withTwoRecordsFromTheFuture(topic, 1)));

        assertThat(stream.read().getResultsList())
                .hasSize(2)
                .allSatisfy(result -> assertThat(result.getRefusal().getRecordErrorsList())
                        .extracting(RecordError::getIndex)
                        .containsExactly(1, 2));
    }

    @Test
    void produceNamesInvalidRecordsByTheirIndexInTheRequest() {
        var request = ProduceRequest.newBuilder().setTopic(stubs.topicLedBy(1, 2));
        for (int index = 0; index < 12; index++) {
            request.addRecordsBuilder()
                    .setKey(ByteString.copyFromUtf8("key " + index))
                    .setTimestampMs(index % 3 == 2 ? Long.MAX_VALUE : 1);
        }

        assertThatThrownBy(() -> stubs.records(1).produce(request.build()))
                .hasMessageContaining("Record 2 has a timestamp")
                .hasMessageEndingWith("Also invalid: 5, 8, 11.");
    }

    private static NewBatch withTwoRecordsFromTheFuture(String topic, int partition) {
        var builder = new BatchBuilder(Compression.NONE);
        LongStream.of(1, Long.MAX_VALUE, Long.MAX_VALUE).forEach(time -> builder.add(time, null, null, List.of()));
        return GrpcBatches.of(topic, partition, "valid", builder);
    }
}
