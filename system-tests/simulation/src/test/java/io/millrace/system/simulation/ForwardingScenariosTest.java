package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.millrace.core.call.ResponseStream;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.FetchBatchesRequest;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.PartitionBatches;
import io.millrace.v1.PartitionOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A reader that has been ahead on the true leader comes to a deposed one, which is cut off and still thinks that it leads. */
class ForwardingScenariosTest {
    private final SimCluster cluster = new SimCluster(1, false);
    private final Timeline time = cluster.time;
    private final List<PartitionBatches> received = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeposedLeaderDoesNotMakeAReaderResetItsOffset(boolean readerKnowsItsEpoch) {
        SimBroker deposed = cluster.broker(cluster.partition(0).leader());
        cluster.network.unplug(deposed.id);
        time.runUntil(
                "another leader",
                () -> cluster.partition(0).hasLeader() && cluster.partition(0).leader() != deposed.id);
        long deposedEnd = deposed.log(
                        new TopicPartition(SimCluster.TOPIC, 0), cluster.topic().id())
                .endOffset();
        time.runUntil("writes to the new leader", () -> cluster.observedLog(0).endOffset() > deposedEnd + 20);
        var start = positionAt(cluster.observedLog(0).endOffset());
        fetchBatches(
                deposed,
                readerKnowsItsEpoch
                        ? start.setLastLeaderEpoch(cluster.partition(0).leaderEpoch())
                        : start);

        time.runFor(5000);
        assertThat(received).isEmpty();

        cluster.heal();
        time.runUntil("a response", () -> !received.isEmpty());
        assertThat(received.get(0).hasRefusal()).isFalse();
        assertThat(received.get(0).getNextOffset()).isGreaterThan(start.getOffset());
    }

    @Test
    void theTrueLeaderSaysThatAnOffsetIsOutOfRange() {
        fetchBatches(cluster.broker(3), positionAt(1_000_000));

        time.runUntil("a response", () -> !received.isEmpty());

        assertThat(received.get(0).getRefusal().getName()).isEqualTo("OFFSET_OUT_OF_RANGE");
    }

    private static PartitionOffset.Builder positionAt(long offset) {
        return PartitionOffset.newBuilder()
                .setTopic(SimCluster.TOPIC)
                .setPartition(0)
                .setOffset(offset);
    }

    private void fetchBatches(SimBroker broker, PartitionOffset.Builder start) {
        var stream = new SimStream(time, broker);
        var request = FetchBatchesRequest.newBuilder().addPartitions(start).build();
        stream.onBroker(() -> stream.services.records().fetchBatches(stream.call, request, new ResponseStream<>() {
            @Override
            public boolean isReady() {
                return true;
            }

            @Override
            public void onReady(Runnable task) {}

            @Override
            public void send(FetchBatchesResponse response) {
                response.getPartitionsList()
                        .forEach(part -> received.add(part.toBuilder()
                                .setBatches(
                                        ByteString.copyFrom(part.getBatches().toByteArray()))
                                .build()));
            }
        }));
    }
}
