package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaBatches.batch;
import static io.millrace.system.kafka.KafkaBatches.values;
import static io.millrace.system.kafka.KafkaRequests.fetchRequest;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.position;
import static io.millrace.system.kafka.KafkaRequests.produceRequest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Named.named;

import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ConnectionTest extends OneBrokerFixture {
    @Test
    void responsesKeepTheirOrderBehindAWaitingFetchAndAroundAcksZeroWrites() throws IOException {
        var frames = new ArrayList<byte[]>();
        frames.add(wire.frame(fetchRequest(topic, position(0, 0)).setMinBytes(1).setMaxWaitMs(200), 18));
        for (int i = 0; i < 900; i++) {
            frames.add(wire.frame(produceRequest(topic, 0, batch("r" + i)).setAcks((short) (i % 3 - 1)), 13));
        }
        frames.add(wire.frame(fetchRequest(topic, position(0, 0)), 18));
        wire.send(frames.toArray(byte[][]::new));

        assertThat(values(only(wire.receive(FetchResponseData.class)))).isEmpty();
        for (int i = 0; i < 900; i++) {
            if (i % 3 != 1) {
                assertThat(only(wire.receive(ProduceResponseData.class)).baseOffset())
                        .isEqualTo(i);
            }
        }
        assertThat(values(only(wire.receive(FetchResponseData.class)))).isEqualTo(numbered(900));
    }

    @Test
    void acksZeroWritesAreAppendedThoughTheClientHasGone() throws IOException {
        try (RawKafkaConnection hasty = connect()) {
            var frames = new ArrayList<byte[]>();
            frames.add(hasty.frame(
                    fetchRequest(topic, position(0, 0)).setMinBytes(1).setMaxWaitMs(600_000), 18));
            numbered(50)
                    .forEach(value -> frames.add(
                            hasty.frame(produceRequest(topic, 0, batch(value)).setAcks((short) 0), 13)));
            hasty.send(frames.toArray(byte[][]::new));
        }
        await().untilAsserted(() -> assertThat(wire.read(topic)).isEqualTo(numbered(50)));
    }

    @Test
    void aFloodOfAcksZeroWritesOutlivesItsConnection() throws IOException {
        int count = 3000;
        try (RawKafkaConnection hasty = connect()) {
            byte[] frame = hasty.frame(
                    produceRequest(topic, 0, batch("x".repeat(10_000))).setAcks((short) 0), 13);
            hasty.send(Collections.nCopies(count, frame).toArray(byte[][]::new));
        }
        await().untilAsserted(() ->
                assertThat(wire.offset(topic, KafkaRequests.LATEST).offset()).isEqualTo(count));
    }

    @Test
    void anAcksZeroWriteThatFailsClosesTheConnection() throws IOException {
        wire.send(wire.frame(produceRequest(topic, 7, batch("a")).setAcks((short) 0), 13));
        assertThat(wire.isHungUp()).isTrue();
    }

    static Stream<Named<Function<ByteBuffer, ByteBuffer>>> damages() {
        return Stream.of(
                named("negative size", frame -> frame.putInt(0, -5)),
                named("size over the limit", frame -> frame.putInt(0, 20_000_001)),
                named("no header", frame -> frame.putInt(0, 0)),
                named("unknown API", frame -> frame.putShort(4, (short) 9999)),
                named("unknown version", frame -> frame.putShort(6, (short) 99)),
                named("version that is only listed", frame -> frame.putShort(6, (short) 2)),
                named("short body", frame -> frame.putInt(0, frame.getInt(0) - 10)));
    }

    @ParameterizedTest
    @MethodSource("damages")
    void aBadFrameCostsOnlyItsConnectionAndWhatFollowsIt(Function<ByteBuffer, ByteBuffer> damage) throws IOException {
        try (RawKafkaConnection offender = connect()) {
            offender.send(
                    offender.frame(produceRequest(topic, 0, batch("before")), 8),
                    damage.apply(ByteBuffer.wrap(offender.frame(produceRequest(topic, 0, batch("bad")), 8)))
                            .array(),
                    offender.frame(produceRequest(topic, 0, batch("after")), 8));

            assertThat(only(offender.receive(ProduceResponseData.class)).baseOffset())
                    .isZero();
            assertThat(offender.isHungUp()).isTrue();
        }
        assertThat(wire.read(topic)).containsExactly("before");
    }

    @Test
    void aRequestOfCountlessTinyElementsIsRefused() throws IOException {
        wire.send(
                wire.frame(new FindCoordinatorRequestData().setCoordinatorKeys(Collections.nCopies(1_000_000, "")), 4));
        assertThat(wire.isHungUp()).isTrue();
    }

    @Test
    void anUnfinishedFrameBlocksNobodyAndWritesNothing() throws IOException {
        try (RawKafkaConnection stalled = connect()) {
            byte[] frame = stalled.frame(produceRequest(topic, 0, batch("lost")), 13);
            stalled.send(Arrays.copyOf(frame, frame.length - 1));
            assertThat(wire.produce(topic, batch("kept")).baseOffset()).isZero();
            stalled.stopSending();
            assertThat(stalled.isHungUp()).isTrue();
        }
        assertThat(wire.read(topic)).containsExactly("kept");
    }

    @Test
    void aClientThatDoesNotReadIsHeldBackAndLosesNothing() throws IOException {
        int fetches = 300;
        wire.produce(topic, batch("x".repeat(1_000_000)));
        long before = CLUSTER.broker(1).stats().topics().total().fetchedBytes();
        try (RawKafkaConnection slow = connect()) {
            slow.send(Stream.generate(() -> slow.frame(fetchRequest(topic, position(0, 0)), 18))
                    .limit(fetches)
                    .toArray(byte[][]::new));
            for (int i = 0; i < fetches; i++) {
                assertThat(wire.offset(topic, KafkaRequests.LATEST).offset()).isOne();
            }
            assertThat(CLUSTER.broker(1).stats().topics().total().fetchedBytes() - before)
                    .isLessThan(50_000_000);

            for (int i = 0; i < fetches; i++) {
                assertThat(KafkaBatches.in(only(slow.receive(FetchResponseData.class))))
                        .hasSize(1);
            }
        }
    }

    @Test
    void anIdleConnectionIsClosedButAWaitingOneIsNot() throws IOException {
        try (TestCluster impatient = TestCluster.of(1, Map.of("connections.max.idle.ms", "1000"))
                        .start();
                var client = new RawKafkaConnection(impatient.address(1))) {
            var waiting = fetchRequest(client.create(1), position(0, 0))
                    .setMinBytes(1)
                    .setMaxWaitMs(1500);

            assertThat(only(client.fetch(waiting, 18)).errorCode()).isZero();
            assertThat(client.isHungUp()).isTrue();
        }
    }

    private static List<String> numbered(int count) {
        return IntStream.range(0, count).mapToObj(i -> "r" + i).toList();
    }
}
