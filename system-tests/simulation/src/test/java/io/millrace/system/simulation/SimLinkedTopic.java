package io.millrace.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.BrokerServer;
import io.millrace.core.call.ErrorKind;
import io.millrace.metadata.image.Partition;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.replication.Acks;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.read.Lease;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** A topic of the source with writers that move to the link's cluster, and what they and its readers have been told. */
final class SimLinkedTopic {
    /** {@link InvariantChecker} leaves it out, since it may lose committed records. */
    static final String TOPIC = "linked";

    static final int PARTITIONS = 2;

    private final SimCluster source;
    private final SimCluster target;
    private final Timeline time;
    private final List<SimProducer> producers = new ArrayList<>();
    private final List<NavigableMap<Long, String>> acknowledged = List.of(new TreeMap<>(), new TreeMap<>());
    private final List<NavigableMap<Long, String>> readFromCopy = List.of(new TreeMap<>(), new TreeMap<>());
    private final Set<String> refused = new HashSet<>();
    private final boolean isUnclean;
    private boolean isForced;
    private boolean isStopped;
    private int moved;
    private int acknowledgements;
    private int plainWrites;

    SimLinkedTopic(SimCluster source, SimCluster target, boolean isUnclean) {
        this.source = source;
        this.target = target;
        this.time = source.time;
        this.isUnclean = isUnclean;
        source.createTopic(
                TOPIC,
                List.of(List.of(1, 2, 3), List.of(2, 3, 1)),
                Map.of(
                        "segment.ms",
                        "3000",
                        "unclean.leader.election.enable",
                        Boolean.toString(isUnclean),
                        "min.insync.replicas",
                        isUnclean ? "1" : "2"));
        for (int i = 0; i < 2 * PARTITIONS; i++) {
            addProducer(source, i % PARTITIONS);
        }
    }

    /** Call it once the link's cluster has the topic. */
    void startAtTarget() {
        writePlain();
        readCopy();
    }

    /** The producer keeps its id, and sends again what the source has not acknowledged. */
    void moveOne() {
        if (moved < producers.size()) {
            producers.get(moved++).moveTo(target);
        }
    }

    void moveAll() {
        while (moved < producers.size()) {
            moveOne();
        }
    }

    void onForced() {
        isForced = true;
    }

    void deleteRecords(int partition) {
        SimBroker leader = source.supposedLeader(TOPIC, partition);
        if (leader != null) {
            var unused = leader.core()
                    .recordDeleter()
                    .deleteBefore(source.quorum.image().topic(TOPIC), partition, -1, 1000);
        }
    }

    /** The followers go down, the leader commits alone and dies, and a follower comes back without those records. */
    void electUncleanly(int partition) {
        Partition state = source.quorum.image().topic(TOPIC).partition(partition);
        if (isUnclean && state.hasLeader()) {
            List<SimBroker> followers = source.brokers.stream()
                    .filter(broker -> broker.id != state.leader())
                    .toList();
            followers.forEach(SimBroker::kill);
            time.runFor(800);
            source.broker(state.leader()).kill();
            followers.forEach(SimBroker::start);
        }
    }

    /** Writes on the healed clusters, and stops. */
    void finishWriting() {
        if (mayLoseRecords()) {
            // A producer whose batches are lost can never continue its sequence.
            producers.forEach(SimProducer::abandon);
        }
        moveAll();
        int before = acknowledgements;
        IntStream.range(0, PARTITIONS).forEach(partition -> addProducer(target, partition));
        time.runUntil("writes through the link's cluster", () -> acknowledgements > before + 20);
        isStopped = true;
        producers.forEach(SimProducer::stop);
        time.runUntil("the last acknowledgements", () -> producers.stream().allMatch(SimProducer::isIdle));
    }

    void awaitExactCopy() {
        for (int partition = 0; partition < PARTITIONS; partition++) {
            int index = partition;
            time.runUntil("an exact copy of partition " + index, () -> {
                PartitionLog original = logOf(source, leaderOf(source, index), index);
                return original != null
                        && target.replicasOf(TOPIC, index).stream()
                                .map(broker -> logOf(target, broker, index))
                                .allMatch(copy -> isSame(copy, original) && startsAlike(copy, original));
            });
        }
    }

    void verify() {
        for (int partition = 0; partition < PARTITIONS; partition++) {
            int index = partition;
            time.runUntil("identical replicas of partition " + index, () -> {
                PartitionLog led = logOf(target, leaderOf(target, index), index);
                return led != null
                        && target.replicasOf(TOPIC, index).stream()
                                .allMatch(broker -> isSame(logOf(target, broker, index), led));
            });
            PartitionLog log = logOf(target, leaderOf(target, index), index);
            NavigableMap<Long, String> values = valuesOf(log, 0);
            assertThat(values.values())
                    .as("partition %d", index)
                    .doesNotHaveDuplicates()
                    .noneMatch(refused::contains);
            if (!isUnclean) {
                assertThat(values.entrySet())
                        .as("what was read from the copy")
                        .containsAll(readFromCopy
                                .get(index)
                                .tailMap(log.startOffset())
                                .entrySet());
            }
            if (!mayLoseRecords()) {
                assertThat(values.entrySet())
                        .as("what was acknowledged")
                        .containsAll(acknowledged
                                .get(index)
                                .tailMap(log.startOffset())
                                .entrySet());
            }
        }
    }

    private boolean mayLoseRecords() {
        return isUnclean || isForced;
    }

    private void addProducer(SimCluster cluster, int partition) {
        producers.add(new SimProducer(
                cluster,
                TOPIC,
                producers.size(),
                partition,
                (offset, value) -> onAcknowledged(partition, offset, value)));
    }

    private void onAcknowledged(int partition, long offset, String value) {
        acknowledgements++;
        String known = acknowledged.get(partition).put(offset, value);
        time.require(
                mayLoseRecords() || known == null || known.equals(value),
                () -> "offset " + offset + " was given to " + known + " and to " + value);
    }

    /** Without a sequence, so nothing would catch a second copy. Each value is sent once. */
    private void writePlain() {
        int partition = time.random.nextInt(PARTITIONS);
        SimBroker leader = target.supposedLeader(TOPIC, partition);
        String value = "plain " + plainWrites++;
        if (isStopped) {
            return;
        }
        if (leader != null) {
            RecordBatch batch = new BatchBuilder(Compression.NONE)
                    .add(time.nowMs(), null, value.getBytes(UTF_8), List.of())
                    .build();
            BrokerServer core = leader.core();
            leader.process()
                    .execute(() -> core.produce()
                            .append(target.quorum.image().topic(TOPIC), partition, batch.bytes(), Acks.ALL, 2000)
                            .thenAccept(outcome -> {
                                if (outcome.isOk()) {
                                    onAcknowledged(partition, outcome.value().baseOffset(), value);
                                } else if (!ErrorKind.isUncertain(outcome.error())) {
                                    refused.add(value);
                                }
                            }));
        }
        time.after(time.random.nextInt(400), this::writePlain);
    }

    /** Notes what any replica of the copy has committed, as a consumer could have read it. */
    private void readCopy() {
        int partition = time.random.nextInt(PARTITIONS);
        PartitionLog log = logOf(target, target.supposedLeader(TOPIC, partition), partition);
        NavigableMap<Long, String> read = readFromCopy.get(partition);
        if (log != null && !isUnclean) {
            read.putAll(valuesOf(log, read.isEmpty() ? 0 : read.lastKey() + 1));
        }
        time.after(100, this::readCopy);
    }

    private static SimBroker leaderOf(SimCluster cluster, int partition) {
        Partition state = cluster.quorum.image().topic(TOPIC).partition(partition);
        return state.hasLeader() ? cluster.broker(state.leader()) : null;
    }

    private static PartitionLog logOf(SimCluster cluster, SimBroker broker, int partition) {
        return broker == null || !broker.isServing()
                ? null
                : broker.log(
                        new TopicPartition(TOPIC, partition),
                        cluster.quorum.image().topic(TOPIC).id());
    }

    /** Replicas may differ in their start offsets, since a change of leader can cut the raising of those short. */
    private static boolean isSame(PartitionLog log, PartitionLog model) {
        if (log == null || log.highWatermark() != model.endOffset() || log.endOffset() != model.endOffset()) {
            return false;
        }
        NavigableMap<Long, String> values = valuesOf(log, model.startOffset());
        return values.equals(valuesOf(model, log.startOffset()))
                && values.keySet().stream().allMatch(offset -> log.epochAt(offset) == model.epochAt(offset));
    }

    /** After an unclean election, the source may bring back records that the copy has already deleted. */
    private boolean startsAlike(PartitionLog copy, PartitionLog original) {
        return isUnclean ? copy.startOffset() >= original.startOffset() : copy.startOffset() == original.startOffset();
    }

    /** The committed records, up to any that cannot be read. */
    private static NavigableMap<Long, String> valuesOf(PartitionLog log, long fromOffset) {
        var values = new TreeMap<Long, String>();
        for (long offset = Math.max(fromOffset, log.startOffset()); offset < log.highWatermark(); ) {
            try (Lease lease = log.read(offset, log.highWatermark(), 1 << 20, true)) {
                if (lease.isEmpty()) {
                    break;
                }
                for (RecordBatch batch : RecordBatches.in(lease.bytes())) {
                    try (RecordCursor cursor = batch.records()) {
                        while (cursor.next()) {
                            values.put(
                                    cursor.offset(),
                                    new String(cursor.toRecord().value(), UTF_8));
                        }
                    }
                }
                offset = lease.nextOffset();
            } catch (IOException damagedOrClosed) {
                break;
            }
        }
        return values;
    }
}
