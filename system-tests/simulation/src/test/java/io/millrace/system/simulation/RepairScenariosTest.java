package io.millrace.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.replication.Acks;
import io.millrace.replication.LogIntegrity;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Repair of damage that no client reads or that several replicas have, and cleaning while a replica is away. */
class RepairScenariosTest {
    private static final String TOPIC = "r";
    private static final TopicPartition NAME = new TopicPartition(TOPIC, 0);
    private static final int RECORDS = 40;
    private static final List<Long> ALL = LongStream.range(0, RECORDS).boxed().toList();

    private final SimCluster cluster = SimCluster.withoutClients(5);
    private final Timeline time = cluster.time;
    private final SimCalls calls = new SimCalls(cluster);

    @Test
    void theScrubRepairsEveryReplicaFromTheOthers() {
        fill(List.of(1, 2, 3), Map.of());
        byte[] intact = cluster.broker(1).storedBytes(TOPIC, 0);
        flip(1, 3);
        flip(2, 4);
        flip(3, RECORDS - 1);

        time.runUntil(
                "the repairs",
                () -> cluster.brokers.stream().allMatch(broker -> Arrays.equals(broker.storedBytes(TOPIC, 0), intact)));
        awaitIsr(3);
        assertThat(cluster.brokers)
                .map(broker -> broker.core().logDirUsage().integrity())
                .allSatisfy(integrity -> {
                    assertThat(integrity.damagedBatches()).isOne();
                    assertThat(integrity.lostOffsets()).isZero();
                    assertThat(integrity.damagedReplicas()).isEmpty();
                    assertThat(integrity.scrubbedBytes()).isPositive();
                });
    }

    @Test
    void twoReplicasThatRestartDamagedLoseOnlyTheBatchThatBothLack() {
        fill(List.of(1, 2), Map.of());
        for (int id : List.of(1, 2)) {
            cluster.broker(id).stop();
            flip(id, 20);
            flip(id, RECORDS - 1 - id);
        }
        cluster.heal();
        awaitIsr(2);

        assertThat(read()).hasSize(RECORDS - 1).doesNotContain(20L);
        assertThat(write("k", "v")).isEqualTo(RECORDS);
        time.runUntil(
                "identical replicas",
                () -> Arrays.equals(
                        cluster.broker(1).storedBytes(TOPIC, 0),
                        cluster.broker(2).storedBytes(TOPIC, 0)));
    }

    @Test
    void anIntactLogWinsTheElectionOverADamagedOne() {
        fill(List.of(1, 2), Map.of());
        time.runFor(2000);
        cluster.broker(1).kill();
        cluster.broker(2).kill();
        flip(1, RECORDS - 2);
        time.runFor(500);
        var leaders = new HashSet<Integer>();
        cluster.quorum.onCommit(() -> {
            cluster.invariants.onCommit();
            leaders.add(partition().leader());
        });
        cluster.heal();
        awaitIsr(2);

        assertThat(leaders).doesNotContain(1);
        assertThat(read()).isEqualTo(ALL);
    }

    @Test
    void theLastReplicaWaitsForAnAbsentOneButNotForEver() {
        fill(List.of(1, 2), Map.of("min.insync.replicas", "1"));
        cluster.broker(2).stop();
        flip(1, 3);
        time.runFor(9 * 60_000);
        assertThat(fetch(3).error()).isEqualTo(ErrorCode.KAFKA_STORAGE_ERROR);
        assertThat(fetch(4).error()).isEqualTo(ErrorCode.NONE);
        assertThat(integrity(1).damagedReplicas()).containsExactly(NAME);

        time.runFor(2 * 60_000);
        assertThat(read()).hasSize(RECORDS - 1).doesNotContain(3L);
        assertThat(integrity(1).lostOffsets()).isOne();
    }

    @Test
    void aNewFollowerGetsPastTheDamageOfASoleReplica() {
        fill(List.of(1), Map.of());
        flip(1, 3);
        new SimOperator(cluster).reassign(TOPIC, 0, List.of(2));
        time.runUntil("the move", () -> partition().replicas().equals(List.of(2)));

        assertThat(read()).hasSize(RECORDS - 1).doesNotContain(3L);
    }

    @Test
    void aPassOfTheScrubOutlastsRestarts() {
        // Each of the small segments takes a step, so a pass needs longer than any of these runs.
        cluster.createTopic(TOPIC, List.of(List.of(1)), Map.of("segment.bytes", "1024"));
        IntStream.range(0, 600).forEach(n -> write("k", "v".repeat(600)));
        time.runUntil("a pass to begin", () -> integrity(1).scrubStartMs() > time.nowMs() - 100);
        long startMs = integrity(1).scrubStartMs();
        int restarts = 0;
        for (; integrity(1).lastScrubEndMs() < startMs && restarts < 10; restarts++) {
            cluster.broker(1).kill();
            cluster.broker(1).start();
            time.runUntil("its return", cluster.broker(1)::isServing);
            time.runFor(1500);
        }

        assertThat(restarts).isBetween(2, 9);
    }

    @Test
    void retentionContinuesBelowMinIsr() {
        fill(List.of(1, 2), Map.of("retention.ms", "20000"));
        cluster.broker(2).kill();
        time.runFor(5 * 60_000 + 25_000);
        assertThat(partition().isUnderMinIsr()).isTrue();
        assertThat(cluster.broker(1).storedBytes(TOPIC, 0)).isEmpty();

        cluster.heal();
        awaitIsr(2);
        assertThat(write("k", "v")).isEqualTo(RECORDS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTombstoneIsRemovedWhileAReplicaIsAwayWhichThenStartsOver(boolean leaderChanges) {
        cluster.createTopic(
                TOPIC,
                List.of(List.of(1, 2, 3)),
                Map.of("cleanup.policy", "compact", "max.compaction.lag.ms", "100", "delete.retention.ms", "3000"));
        write("gone", "1");
        write("kept", "1");
        cluster.broker(3).stop();
        write("gone", null);
        time.runUntil(
                "the tombstone's removal",
                () -> storedOffsets(1).equals(List.of(1L)) && storedOffsets(2).equals(List.of(1L)));
        if (leaderChanges) {
            cluster.broker(1).stop();
            cluster.broker(2).kill();
        }
        cluster.heal();
        awaitIsr(3);

        assertThat(storedOffsets(3)).containsExactly(1L);
    }

    @Test
    void aTombstoneIsRemovedBelowMinIsr() {
        cluster.createTopic(
                TOPIC,
                List.of(List.of(1, 2)),
                Map.of("cleanup.policy", "compact", "max.compaction.lag.ms", "1000", "delete.retention.ms", "3000"));
        write("gone", "1");
        write("gone", null);
        cluster.broker(2).kill();
        time.runUntil("the tombstone's removal", () -> storedOffsets(1).isEmpty());

        cluster.heal();
        time.runUntil("the same on its return", () -> storedOffsets(2).isEmpty());
    }

    private void fill(List<Integer> replicas, Map<String, String> own) {
        var configs = new HashMap<>(own);
        configs.put("segment.bytes", "1024");
        cluster.createTopic(TOPIC, List.of(replicas), configs);
        IntStream.range(0, RECORDS).forEach(n -> write("k", "v"));
        awaitIsr(replicas.size());
    }

    private long write(String key, String value) {
        return calls.await(calls.onLeader(
                        TOPIC,
                        0,
                        core -> core.produce()
                                .append(
                                        topic(),
                                        0,
                                        new BatchBuilder(Compression.NONE)
                                                .add(
                                                        time.nowMs(),
                                                        key.getBytes(UTF_8),
                                                        value == null ? null : value.getBytes(UTF_8),
                                                        List.of())
                                                .build()
                                                .bytes(),
                                        Acks.ALL,
                                        800)))
                .value()
                .baseOffset();
    }

    private void flip(int brokerId, long offset) {
        SimDisks disks = cluster.broker(brokerId).disks();
        for (Path segment : disks.segments(NAME)) {
            int end = 0;
            for (RecordBatch batch : RecordBatches.in(ByteBuffer.wrap(disks.read(segment)))) {
                end += batch.sizeInBytes();
                if (batch.baseOffset() == offset) {
                    disks.flip(segment, end - 2, 0);
                }
            }
        }
    }

    private List<Long> read() {
        var offsets = new ArrayList<Long>();
        for (long next = 0; next < RECORDS; next = offsets.get(offsets.size() - 1) + 1) {
            long from = next;
            offsets.addAll(calls.await(calls.onLeader(TOPIC, 0, core -> fetch(core, from)))
                    .value());
        }
        return offsets;
    }

    private Outcome<List<Long>> fetch(long offset) {
        return calls.await(fetch(cluster.broker(partition().leader()).core(), offset));
    }

    private CompletableFuture<Outcome<List<Long>>> fetch(BrokerServer core, long offset) {
        return core.fetchService()
                .fetch(new FetchPosition(topic(), 0, -1, offset, -1, 10_000), new FetchLimits(500, 1, 10_000))
                .thenApply(all -> all.get(0).map(fetched -> {
                    try (fetched) {
                        return offsetsIn(fetched.records());
                    }
                }));
    }

    private List<Long> storedOffsets(int brokerId) {
        return offsetsIn(ByteBuffer.wrap(cluster.broker(brokerId).storedBytes(TOPIC, 0)));
    }

    private static List<Long> offsetsIn(ByteBuffer batches) {
        var offsets = new ArrayList<Long>();
        for (RecordBatch batch : RecordBatches.in(batches)) {
            if (batch.recordCount() > 0) {
                offsets.add(batch.baseOffset());
            }
        }
        return offsets;
    }

    private void awaitIsr(int size) {
        time.runUntil(
                "an ISR of " + size,
                () -> partition().isr().size() == size
                        && partition().isr().stream()
                                .allMatch(id -> cluster.broker(id).isServing()));
    }

    private LogIntegrity integrity(int brokerId) {
        return cluster.broker(brokerId).core().logDirUsage().integrity();
    }

    private Partition partition() {
        return topic().partition(0);
    }

    private Topic topic() {
        return cluster.quorum.image().topic(TOPIC);
    }
}
