package io.millrace.system.grpc;

import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.GrpcStubs.on;
import static io.millrace.system.grpc.GrpcStubs.produce;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.BatchResult;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.InitProducerRequest;
import io.millrace.v1.RecordServiceGrpc;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class ForwardingFailoverTest {
    private static final int IN_FLIGHT = 5;

    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(3);

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    @AfterEach
    void restartStoppedNodes() {
        CLUSTER.start();
    }

    @Test
    void forwardedStreamsSurviveTheLeadersShutdown() throws Exception {
        String topic = stubs.topicLedBy(3);
        Iterator<FetchBatchesResponse> reader = stubs.records(2).fetchBatches(GrpcBatches.from(topic, 0));

        List<String> written = writeThrough(1, topic, () -> CLUSTER.stop(3));

        var read = new ArrayList<String>();
        while (read.size() < written.size()) {
            read.addAll(GrpcBatches.values(reader.next().getPartitions(0)));
        }
        assertThat(read).isEqualTo(written);
        assertThat(stubs.endOffset(2, topic, 0)).isEqualTo(written.size());
    }

    @Test
    void aPipelineTurnsToForwardingWhenItsBrokerLosesLeadership() throws Exception {
        String topic = stubs.topicLedBy(1);

        List<String> written = writeThrough(
                1, topic, () -> CLUSTER.broker(1).controlledShutdown().join());

        CLUSTER.stop(1);
        assertThat(stubs.readAll(2, topic, 0)).isEqualTo(written);
    }

    @Test
    void aWriteWaitsForALeaderAndSaysSoIfNoneComes() throws Exception {
        String topic = stubs.create(CreateTopicRequest.newBuilder().addAssignments(on(3)));
        stopThirdNode();

        assertThat(assertRefused(
                        Status.Code.UNAVAILABLE,
                        "LEADER_NOT_AVAILABLE",
                        () -> stubs.records(1)
                                .withDeadlineAfter(2, SECONDS)
                                .produce(produce(topic, "refused").build())))
                .contains("no leader");
        var waiting = RecordServiceGrpc.newFutureStub(stubs.channel(1))
                .produce(produce(topic, "kept").build());
        CLUSTER.start();

        assertThat(waiting.get(30, SECONDS).getPositions(0).getOffset()).isZero();
        assertThat(stubs.readAll(1, topic, 0)).containsExactly("kept");
    }

    @Test
    void aPartlyWrittenRequestIsNeverCalledUnavailable() {
        String topic = stubs.create(
                CreateTopicRequest.newBuilder().addAssignments(on(2)).addAssignments(on(3)));
        stopThirdNode();
        var request = produce(topic);
        IntStream.range(0, 20).forEach(i -> request.addRecordsBuilder().setKey(ByteString.copyFromUtf8("key " + i)));

        String message = assertRefused(
                Status.Code.UNKNOWN,
                "LEADER_NOT_AVAILABLE",
                () -> stubs.records(1).withDeadlineAfter(2, SECONDS).produce(request.build()));

        assertThat(message).contains("were written: [0]");
        assertThat(stubs.endOffset(1, topic, 0)).isPositive();
    }

    private static void stopThirdNode() {
        CLUSTER.stop(3);
        await().atMost(Duration.ofSeconds(30))
                .until(() -> !CLUSTER.broker(1).metadata().image().isActive(3));
    }

    /** Keeps idempotent batches in flight from before the fault until after it, and expects each to be acknowledged. */
    private List<String> writeThrough(int nodeId, String topic, Runnable fault) throws Exception {
        long producer = stubs.records(nodeId)
                .initProducer(InitProducerRequest.getDefaultInstance())
                .getId();
        var stream = stubs.streams(nodeId).produceBatches();
        var written = new ArrayList<String>();
        CompletableFuture<Void> faulted = new CompletableFuture<>();
        for (int round = 0, roundsAfter = 0; roundsAfter < 5; round++, roundsAfter += faulted.isDone() ? 1 : 0) {
            if (round == 5) {
                faulted = CompletableFuture.runAsync(fault);
            }
            for (int i = 0; i < IN_FLIGHT; i++) {
                var builder = new BatchBuilder(Compression.NONE).producer(producer, (short) 0, written.size());
                written.add("record " + written.size());
                stream.write(GrpcBatches.request(GrpcBatches.of(topic, 0, written.get(written.size() - 1), builder)));
            }
            for (int offset = written.size() - IN_FLIGHT; offset < written.size(); offset++) {
                assertThat(stream.read().getResults(0))
                        .isEqualTo(
                                BatchResult.newBuilder().setBaseOffset(offset).build());
            }
        }
        faulted.join();
        return written;
    }
}
