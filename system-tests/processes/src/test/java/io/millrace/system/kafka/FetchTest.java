package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static io.millrace.system.kafka.KafkaBatches.values;
import static io.millrace.system.kafka.KafkaRequests.fetchRequest;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.position;
import static io.millrace.system.kafka.KafkaRequests.produceRequest;
import static io.millrace.system.kafka.KafkaRequests.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FetchTest extends OneBrokerFixture {
    private static final int LONG_WAIT_MS = 600_000;

    @Test
    void emptyAndFailedPartitionsCarryEmptyRecordsNotNull() throws IOException {
        TestTopic two = wire.create(2);
        for (int version : versionsOf(ApiKeys.FETCH)) {
            var response = wire.fetch(fetchRequest(two, position(0, 0), position(1, 5), position(2, 0)), version);

            assertThat(only(response.responses()).partitions())
                    .extracting(
                            each -> Errors.forCode(each.errorCode()),
                            each -> each.records().sizeInBytes())
                    .containsExactly(
                            tuple(Errors.NONE, 0),
                            tuple(Errors.OFFSET_OUT_OF_RANGE, 0),
                            tuple(Errors.UNKNOWN_TOPIC_OR_PARTITION, 0));
        }
    }

    @Test
    void aRecreatedTopicHasAnotherId() throws IOException {
        var stale = fetchRequest(new TestTopic(topic.name(), Uuid.randomUuid()), position(0, 0))
                .setMaxWaitMs(LONG_WAIT_MS)
                .setMinBytes(1);

        assertThat(only(wire.fetch(stale, 13)).errorCode()).isEqualTo(Errors.UNKNOWN_TOPIC_ID.code());
    }

    @Test
    void onlyTheFirstBatchMayExceedTheLimits() throws IOException {
        TestTopic wide = wire.create(100);
        for (int i = 2; i < 200; i++) {
            wire.produce(produceRequest(wide, i / 2, batch("p" + i / 2)), 13);
        }
        for (boolean limitsWhole : new boolean[] {true, false}) {
            var positions = IntStream.range(0, 100)
                    .mapToObj(index -> position(index, 0).setPartitionMaxBytes(limitsWhole ? 1000 : 1));
            var request =
                    fetchRequest(wide, positions.toArray(FetchPartition[]::new)).setMaxBytes(limitsWhole ? 1 : 100_000);

            assertThat(only(wire.fetch(request, 18).responses()).partitions())
                    .allMatch(each -> each.errorCode() == 0)
                    .flatMap(KafkaBatches::values)
                    .containsExactly("p1");
        }
    }

    @Test
    void aReplyOfMorePiecesThanOneSystemCallTakesArrivesWhole() throws IOException {
        int count = 600;
        TestTopic wide = wire.create(count);
        for (int i = 0; i < count; i++) {
            wire.produce(produceRequest(wide, i, batch("p" + i)), 13);
        }
        var request = fetchRequest(
                wide,
                IntStream.range(0, count).mapToObj(index -> position(index, 0)).toArray(FetchPartition[]::new));

        assertThat(only(wire.fetch(request, 18).responses()).partitions())
                .hasSize(count)
                .allSatisfy(each -> assertThat(values(each)).containsExactly("p" + each.partitionIndex()));
    }

    @Test
    void theBrokerCapsAReplyWhateverTheClientAsks() throws IOException {
        for (int i = 0; i < 4; i++) {
            wire.produce(topic, batch("x".repeat(1_000_000)));
        }
        assertThat(wire.read(topic)).hasSize(2);
    }

    @Test
    void anOffsetInsideABatchGivesThatBatch() throws IOException {
        wire.produce(topic, batch("a", "b"));
        wire.produce(topic, batch(Compression.gzip().build(), "c", "d"));

        assertThat(values(wire.fetch(topic, position(0, 1)))).containsExactly("a", "b", "c", "d");
        assertThat(values(wire.fetch(topic, position(0, 3)))).containsExactly("c", "d");
        assertThat(values(wire.fetch(topic, position(0, 4)))).isEmpty();
        assertThat(wire.fetch(topic, position(0, 5)).errorCode()).isEqualTo(Errors.OFFSET_OUT_OF_RANGE.code());
    }

    @Test
    void aWaitEndsAtItsDeadlineOrWhenRecordsArrive() throws IOException {
        var request = fetchRequest(topic, position(0, 0)).setMinBytes(1);
        long startNs = System.nanoTime();
        assertThat(values(only(wire.fetch(request.setMaxWaitMs(200), 18)))).isEmpty();
        assertThat(Duration.ofNanos(System.nanoTime() - startNs).toMillis()).isGreaterThanOrEqualTo(190);

        wire.send(wire.frame(request.setMaxWaitMs(LONG_WAIT_MS), 18));
        try (RawKafkaConnection writer = connect()) {
            writer.produce(topic, batch("wake"));
        }
        assertThat(values(only(wire.receive(FetchResponseData.class)))).containsExactly("wake");
    }

    @Test
    void aClientThatLeavesTakesItsWaitingFetchWithIt() throws IOException {
        try (RawKafkaConnection leaver = connect()) {
            leaver.send(leaver.frame(
                    fetchRequest(topic, position(0, 0)).setMinBytes(1).setMaxWaitMs(LONG_WAIT_MS), 18));
            leaver.stopSending();
            assertThat(leaver.isHungUp()).isTrue();
        }
        long before = CLUSTER.broker(1).stats().topics().total().fetchedBytes();
        wire.produce(topic, batch("a"));
        int fetchedBytes = wire.fetch(topic, position(0, 0)).records().sizeInBytes();

        await().untilAsserted(() -> assertThat(
                        CLUSTER.broker(1).stats().topics().total().fetchedBytes())
                .isEqualTo(before + fetchedBytes));
    }

    @Test
    void onlyReadCommittedGetsAListOfAbortedTransactions() throws IOException {
        var request = fetchRequest(topic, position(0, 0));

        assertThat(only(wire.fetch(request, 18)).abortedTransactions()).isNull();
        assertThat(only(wire.fetch(request.setIsolationLevel((byte) 1), 18)).abortedTransactions())
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {7, 18})
    void aSessionNamesOnlyWhatHasChanged(int version) throws IOException {
        TestTopic two = wire.create(2);
        var full = wire.fetch(fetchRequest(two, position(0, 0), position(1, 0)).setSessionEpoch(0), version);
        var next = new FetchRequestData().setSessionId(full.sessionId());
        assertThat(only(full.responses()).partitions()).hasSize(2);
        assertThat(wire.fetch(next.setSessionEpoch(1), version).responses()).isEmpty();

        wire.produce(produceRequest(two, 1, batch("new")), 13);
        assertThat(values(only(wire.fetch(next.setSessionEpoch(2), version)))).containsExactly("new");
        assertThat(wire.fetch(
                                fetchRequest(two, position(1, 1))
                                        .setSessionId(full.sessionId())
                                        .setSessionEpoch(3),
                                version)
                        .responses())
                .isEmpty();

        wire.produce(produceRequest(two, 0, batch("unwanted")), 13);
        next.setForgottenTopicsData(List.of(
                new ForgottenTopic().setTopic(two.name()).setTopicId(two.id()).setPartitions(List.of(0))));
        assertThat(wire.fetch(next.setSessionEpoch(4), version).responses()).isEmpty();
    }

    @Test
    void partitionsOfASessionTakeTurnsAtASmallReply() throws IOException {
        TestTopic three = wire.create(3);
        for (int i = 0; i < 3; i++) {
            wire.produce(produceRequest(three, i, batch("p" + i)), 13);
        }
        var request = fetchRequest(three, position(0, 0), position(1, 0), position(2, 0));
        var served = new ArrayList<String>();
        for (int epoch = 0; epoch < 4; epoch++) {
            var response = wire.fetch(request.setSessionEpoch(epoch).setMaxBytes(1), 18);
            only(response.responses()).partitions().forEach(each -> served.addAll(values(each)));
            request = new FetchRequestData().setSessionId(response.sessionId());
        }

        assertThat(served).containsExactly("p0", "p1", "p2", "p0");
    }

    @Test
    void aSessionOutlivesItsConnectionUntilItIsClosed() throws IOException {
        int id;
        try (RawKafkaConnection first = connect()) {
            id = first.fetch(fetchRequest(topic, position(0, 0)).setSessionEpoch(0), 18)
                    .sessionId();
        }
        var next = new FetchRequestData().setSessionId(id);

        assertThat(wire.fetch(next.setSessionEpoch(2), 18).errorCode())
                .isEqualTo(Errors.INVALID_FETCH_SESSION_EPOCH.code());
        assertThat(wire.fetch(next.setSessionEpoch(1), 12).errorCode())
                .isEqualTo(Errors.FETCH_SESSION_TOPIC_ID_ERROR.code());
        assertThat(wire.fetch(next.setSessionEpoch(1), 18).sessionId()).isEqualTo(id);
        assertThat(wire.fetch(next.setSessionEpoch(-1), 18).sessionId()).isZero();
        assertThat(wire.fetch(next.setSessionEpoch(2), 18).errorCode())
                .isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND.code());
    }
}
