package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.BrokerServer;
import io.millrace.core.fetch.OffsetQuery;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.replication.Acks;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** Sets and deletes a few keys in a compacted topic, one write at a time, and now and then deletes its oldest records. */
final class SimCompactedTopic implements Workload {
    static final String TOPIC = "table";
    private static final TopicPartition NAME = new TopicPartition(TOPIC, 0);
    private static final long PRODUCER_ID = 1_000_000;
    private static final int TIMEOUT_MS = 700;

    private record Write(int sequence, byte key, boolean isTombstone) {}

    private final SimCluster cluster;
    private final Timeline time;
    private final boolean movesStart;
    /** By key, the offset of its latest value. */
    private final Map<Byte, Long> values = new TreeMap<>();
    /** The acknowledged writes, by offset. */
    private final List<Write> written = new ArrayList<>();

    /** By leader epoch, the last log start offset that ListOffsets returned. */
    private final Map<Integer, Long> shownStarts = new HashMap<>();

    /** By leader epoch, the highest log start offset that its leader has advanced to or acknowledged. */
    private final TreeMap<Integer, Long> starts = new TreeMap<>(Map.of(-1, 0L));

    private Write pending;
    private long endOffset;
    private long wantedStart;
    private int nextSequence;
    private boolean onlyDeletes;
    private boolean stopped;

    SimCompactedTopic(SimCluster cluster) {
        this(cluster, true);
    }

    SimCompactedTopic(SimCluster cluster, boolean movesStart) {
        this.movesStart = movesStart;
        this.cluster = cluster;
        this.time = cluster.time;
        cluster.createTopic(
                TOPIC,
                List.of(List.of(1, 2, 3)),
                Map.of(
                        "cleanup.policy",
                        "compact,delete",
                        "segment.ms",
                        "150",
                        "max.compaction.lag.ms",
                        "1000",
                        "min.cleanable.dirty.ratio",
                        "0.3",
                        "delete.retention.ms",
                        "100"));
        tick();
    }

    void deleteEveryKey() {
        onlyDeletes = true;
        time.runUntil("an empty table", values::isEmpty);
    }

    /** No replica that could be elected keeps a value whose later write, below its high watermark, it has lost. */
    @Override
    public void check() {
        for (SimBroker broker : cluster.replicasOf(TOPIC, 0)) {
            PartitionLog log = broker.isServing() ? broker.log(NAME, topic().id()) : null;
            if (log != null
                    && topic().partition(0).isInIsrOrElr(broker.id)
                    && !broker.disks().isImpaired()) {
                checkNothingReturns(broker, log);
            }
        }
    }

    private void checkNothingReturns(SimBroker broker, PartitionLog log) {
        long end = Math.min(log.highWatermark(), written.size());
        var shown = new HashMap<Byte, Long>();
        for (RecordBatch batch : RecordBatches.in(ByteBuffer.wrap(broker.storedBytes(TOPIC, 0)))) {
            if (batch.recordCount() > 0 && batch.baseOffset() >= log.startOffset() && batch.baseOffset() < end) {
                shown.merge(written.get((int) batch.baseOffset()).key(), batch.baseOffset(), Math::max);
            }
        }
        for (long offset = log.startOffset(); offset < end; offset++) {
            Write write = written.get((int) offset);
            long shownOffset = shown.getOrDefault(write.key(), Long.MAX_VALUE);
            boolean isOutdated = shownOffset < offset
                    && !written.get((int) shownOffset).isTombstone()
                    && log.compactor().cleanedOffset() <= end;
            time.require(
                    !isOutdated, () -> "broker " + broker.id + " has lost " + write + " but kept the value before it");
        }
    }

    /** In the end each replica holds the latest values and nothing else: no older record, and no tombstone. */
    @Override
    public void verify() {
        stopped = true;
        time.runUntil("the last write", () -> pending == null);
        time.runUntil(
                "compacted replicas",
                () -> cluster.replicasOf(TOPIC, 0).stream().allMatch(this::holdsOnlyTheLatest));
    }

    @Override
    public List<String> restoredTopics() {
        return List.of(TOPIC);
    }

    /** The restored table is the one that the writes between its start and its end make. */
    @Override
    public void verifyRestored(SimCluster restored) {
        Topic topic = restored.quorum.image().topic(TOPIC);
        restored.time.runUntil(
                "a leader",
                () -> restored.quorum.image().topic(TOPIC).partition(0).hasLeader());
        SimBroker leader = restored.broker(
                restored.quorum.image().topic(TOPIC).partition(0).leader());
        PartitionLog log = leader.log(NAME, topic.id());
        var shown = new ArrayList<Long>();
        for (RecordBatch batch : RecordBatches.in(ByteBuffer.wrap(leader.storedBytes(TOPIC, 0)))) {
            if (batch.recordCount() > 0 && batch.baseOffset() >= log.startOffset()) {
                shown.add(batch.baseOffset());
            }
        }
        assertThat(tableOf(shown))
                .isEqualTo(tableOf(LongStream.range(log.startOffset(), log.endOffset())
                        .boxed()
                        .toList()));
    }

    /** By key, the offset of its value. */
    private Map<Byte, Long> tableOf(List<Long> offsets) {
        var table = new TreeMap<Byte, Long>();
        for (long offset : offsets) {
            Write write = written.get((int) offset);
            table.compute(write.key(), (key, old) -> write.isTombstone() ? null : offset);
        }
        return table;
    }

    private boolean holdsOnlyTheLatest(SimBroker broker) {
        // A deletion whose leader died meanwhile may have reached this replica alone.
        PartitionLog log = broker.log(NAME, topic().id());
        long start =
                Math.max(Collections.max(starts.values()), log == null ? 0 : Math.min(log.startOffset(), wantedStart));
        var stored = new ArrayList<Long>();
        for (RecordBatch batch : RecordBatches.in(ByteBuffer.wrap(broker.storedBytes(TOPIC, 0)))) {
            if (batch.recordCount() > 0 && batch.baseOffset() >= start) {
                stored.add(batch.baseOffset());
            }
        }
        return stored.equals(values.values().stream()
                .filter(offset -> offset >= start)
                .sorted()
                .toList());
    }

    private void tick() {
        if (pending == null && !stopped) {
            pending = new Write(
                    nextSequence++, (byte) time.random.nextInt(20), onlyDeletes || time.random.nextInt(3) == 0);
        }
        SimBroker leader = cluster.supposedLeader(TOPIC, 0);
        if (leader != null) {
            BrokerServer core = leader.core();
            if (pending != null) {
                send(core, pending);
            }
            if (movesStart && !stopped && time.random.nextInt(60) == 0) {
                long offset = Math.max(0, endOffset - time.random.nextInt(40));
                wantedStart = Math.max(wantedStart, offset);
                core.recordDeleter()
                        .deleteBefore(topic(), 0, offset, TIMEOUT_MS)
                        .thenAccept(outcome -> {
                            if (outcome.isOk()) {
                                starts.merge(topic().partition(0).leaderEpoch(), offset, Math::max);
                            }
                        });
            }
            checkLogStartOffset(leader);
        }
        time.after(10 + time.random.nextInt(120), this::tick);
    }

    private void send(BrokerServer core, Write write) {
        RecordBatch batch = new BatchBuilder(Compression.NONE)
                .producer(PRODUCER_ID, (short) 0, write.sequence())
                .add(time.nowMs(), new byte[] {write.key()}, write.isTombstone() ? null : new byte[1], List.of())
                .build();
        core.produce().append(topic(), 0, batch.bytes(), Acks.ALL, TIMEOUT_MS).thenAccept(outcome -> {
            if (outcome.isOk() && write.equals(pending)) {
                long offset = outcome.value().baseOffset();
                written.add(write);
                time.require(offset == endOffset, () -> write + " is at offset " + offset);
                values.compute(write.key(), (key, old) -> write.isTombstone() ? null : offset);
                endOffset++;
                pending = null;
            }
        });
    }

    /**
     * The log start offset must not fall. Only what was seen in this leader epoch or earlier ones counts, since a
     * deposed leader may not know of later ones.
     */
    private void checkLogStartOffset(SimBroker leader) {
        int epoch = topic().partition(0).leaderEpoch();
        // A leader from outside the last known ELR never received the earlier DeleteRecords.
        int since = cluster.invariants.uncleanRecoveryEpoch(new PartitionId(topic().id(), 0));
        long seen = starts.subMap(since, true, epoch, true).values().stream().reduce(0L, Math::max);
        leader.core().offsets().lookup(topic(), 0, epoch, OffsetQuery.EARLIEST).thenAccept(outcome -> {
            if (outcome.isOk()) {
                long start = outcome.value().offset();
                // A new leader's log start offset may come from a DeleteRecords that never finished.
                long before = Objects.requireNonNullElse(shownStarts.put(epoch, start), start);
                long floor = Math.max(seen, before);
                time.require(start >= floor, () -> "the log start fell from " + floor + " to " + start);
                if (start > before) {
                    starts.merge(epoch, start, Math::max);
                }
            }
        });
    }

    private Topic topic() {
        return cluster.quorum.image().topic(TOPIC);
    }
}
