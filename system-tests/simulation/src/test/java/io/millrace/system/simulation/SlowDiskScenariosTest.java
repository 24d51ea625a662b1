package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.storage.TopicPartition;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Broker 1 leads partition 0 and follows partition 1, in different log directories. */
class SlowDiskScenariosTest {
    private final SimCluster cluster = new SimCluster(5, false);
    private final Timeline time = cluster.time;
    private final SimBroker broker = cluster.broker(1);

    @BeforeEach
    void write() {
        time.runUntil("writes", () -> acknowledged(0) > 0 && acknowledged(1) > 0);
    }

    @AfterEach
    void nothingIsLost() {
        cluster.healAndVerify();
        time.runUntil("the end of pacing", () -> slowDirectories() == 0);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aSlowDirectoryTakesLittleOfTheShardsTimeAndStillMakesProgress(int partition) {
        Path directory = directoryOf(new TopicPartition(SimCluster.TOPIC, partition));
        assertThat(directoryOf(new TopicPartition(SimCluster.TOPIC, 1 - partition)))
                .isNotEqualTo(directory);
        var appends = new AtomicInteger();
        broker.disks().disk.onWrite(file -> {
            if (file.startsWith(directory)) {
                appends.addAndGet(file.toString().endsWith(".log") ? 1 : 0);
                broker.process().advanceClock(50);
            }
        });
        int slowBefore = acknowledged(partition);
        int healthyBefore = acknowledged(1 - partition);
        long startMs = broker.process().nowMs();

        time.runFor(20_000);

        assertThat(slowDirectories()).isOne();
        assertThat(50 * appends.get()).isLessThan((int) (broker.process().nowMs() - startMs) / 6);
        assertThat(acknowledged(partition) - slowBefore).isGreaterThan(50);
        assertThat(acknowledged(1 - partition) - healthyBefore).isGreaterThan(150);
        assertThat(cluster.partition(1 - partition).isr()).hasSize(3);
    }

    @Test
    void aFollowerThatCannotHoldItsBatchesFetchesThemAgain() {
        cluster.createTopic("bulk", List.of(List.of(2, 1)), Map.of());
        assertThat(appendLargeBatches(0, 1)).containsOnly(ErrorCode.NONE);
        broker.slowWrites(directoryOf(new TopicPartition("bulk", 0)), 200);

        assertThat(appendLargeBatches(1, 16)).containsOnly(ErrorCode.NONE);

        cluster.verifyReplicas("bulk", 0);
        assertThat(slowDirectories()).isOne();
    }

    private List<ErrorCode> appendLargeBatches(int firstSequence, int count) {
        time.runFor(500);
        BrokerServer leader = cluster.broker(2).core();
        List<CompletableFuture<Outcome<Appended>>> results = IntStream.range(firstSequence, firstSequence + count)
                .mapToObj(sequence -> leader.produce()
                        .append(
                                leader.metadata().image().topic("bulk"),
                                0,
                                SimProducer.batch(99, sequence, time.nowMs(), 600_000),
                                Acks.ALL,
                                30_000))
                .toList();
        time.runUntil("the acknowledgements", () -> results.stream().allMatch(CompletableFuture::isDone));
        return results.stream().map(result -> result.join().error()).toList();
    }

    private Path directoryOf(TopicPartition name) {
        return broker.core().logDirUsage().store().directoryOf(name);
    }

    private int slowDirectories() {
        return broker.core().logDirUsage().status().slowDirectories();
    }

    private int acknowledged(int partition) {
        return cluster.observedLog(partition).acknowledged();
    }
}
