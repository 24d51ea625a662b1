package io.millrace.system.simulation;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.OffsetQuery;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.replication.Acks;
import io.millrace.storage.read.TimedOffset;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * Writes numbered records to a tiered topic that keeps almost nothing on disk, and reads them back at random offsets and
 * times. Retention by size and DeleteRecords move its start, and must take no more than they are allowed.
 */
final class SimTieredTopic implements Workload {
    static final String TOPIC = "tiered";
    static final Map<String, String> CONFIGS = Map.of(
            "remote.storage.enable",
            "true",
            "segment.bytes",
            "1024",
            "local.retention.bytes",
            "1",
            "retention.ms",
            "-1");

    private static final int RETENTION_BYTES = 12_000;
    private static final long PRODUCER_ID = 2_000_000;
    private static final int VALUE_BYTES = 100;
    private static final int BATCH_BYTES = batchAt(0).sizeInBytes();

    private final SimCluster cluster;
    private final Timeline time;
    private final SimCalls calls;
    private final Topic topic;
    private long acknowledged;
    private long deletedBefore;
    private long acknowledgedStart;
    private int remoteReads;
    private boolean stopped;

    SimTieredTopic(SimCluster cluster) {
        this.cluster = cluster;
        this.time = cluster.time;
        this.calls = new SimCalls(cluster);
        var configs = new TreeMap<>(CONFIGS);
        configs.put("retention.bytes", Integer.toString(RETENTION_BYTES));
        // With some, the store has offsets that are on the disks too.
        configs.put("local.retention.bytes", time.random.nextBoolean() ? "1" : "5000");
        cluster.createTopic(TOPIC, List.of(List.of(1, 2, 3)), configs);
        this.topic = cluster.quorum.image().topic(TOPIC);
        write();
        read();
    }

    @Override
    public void check() {
        long start = remote().startOffset();
        // As in Kafka, the size of the log includes the one write that is not committed yet.
        long end = cluster.invariants.committedEnd(new PartitionId(topic.id(), 0)) + 1;
        time.require(
                start <= deletedBefore || (end - start) * BATCH_BYTES >= RETENTION_BYTES,
                () -> "retention has left only offsets " + start + " to " + end);
        time.require(start >= acknowledgedStart, () -> "deleted records are back, from offset " + start);
    }

    @Override
    public void verify() {
        int before = remoteReads;
        long written = acknowledged;
        time.runUntil("reads from the store", () -> remoteReads > before && acknowledged > written + 10);
        stopped = true;
        time.runUntil("retention", () -> remote().sizeBytes() <= RETENTION_BYTES + 2048);
        check();
        readAll(cluster, topic);
    }

    @Override
    public List<String> restoredTopics() {
        return List.of(TOPIC);
    }

    @Override
    public void verifyRestored(SimCluster restored) {
        readAll(restored, restored.quorum.image().topic(TOPIC));
    }

    /** The record at each offset has that offset as its value and its timestamp. */
    private static RecordBatch batchAt(long offset) {
        return new BatchBuilder(Compression.NONE)
                .producer(PRODUCER_ID, (short) 0, (int) offset)
                .add(
                        offset,
                        null,
                        ByteBuffer.allocate(VALUE_BYTES).putLong(offset).array(),
                        List.of())
                .build();
    }

    private static void readAll(SimCluster in, Topic own) {
        var ownCalls = new SimCalls(in);
        long offset = 0;
        while (offset < in.invariants.committedEnd(new PartitionId(own.id(), 0))) {
            Outcome<Long> next = ownCalls.await(fetch(in.time, ownCalls, own, offset));
            if (next.error() == ErrorCode.OFFSET_OUT_OF_RANGE) {
                next = ownCalls.await(ownCalls.onLeader(
                                TOPIC, 0, core -> core.offsets().lookup(own, 0, -1, OffsetQuery.EARLIEST)))
                        .map(TimedOffset::offset);
                assertThat(next.value())
                        .as("the start after offset %d was out of range", offset)
                        .isGreaterThan(offset);
            }
            offset = next.value();
        }
    }

    /** Gives the offset after what was read. */
    private static CompletableFuture<Outcome<Long>> fetch(Timeline time, SimCalls calls, Topic own, long offset) {
        var position = new FetchPosition(own, 0, -1, offset, -1, 1 + time.random.nextInt(2000));
        var limits = new FetchLimits(500, 1, 1 << 20, Isolation.READ_UNCOMMITTED);
        return calls.onLeader(
                TOPIC,
                0,
                core -> core.fetchService()
                        .fetch(position, limits)
                        .thenApply(all -> all.get(0).map(fetched -> {
                            try (fetched) {
                                return nextAfter(time, fetched.records(), offset);
                            }
                        })));
    }

    private static long nextAfter(Timeline time, ByteBuffer batches, long offset) {
        long next = offset;
        for (RecordBatch batch : RecordBatches.in(batches)) {
            long expected = next++;
            try (RecordCursor records = batch.records()) {
                time.require(
                        records.next()
                                && records.offset() == expected
                                && ByteBuffer.wrap(records.toRecord().value()).getLong() == expected,
                        () -> "the record of offset " + expected + " is missing or wrong");
            }
        }
        return next;
    }

    private RemoteLog remote() {
        return cluster.quorum.image().remote().log(new PartitionId(topic.id(), 0));
    }

    private void write() {
        long offset = acknowledged;
        calls.onLeader(
                        TOPIC,
                        0,
                        core -> core.produce().append(topic, 0, batchAt(offset).bytes(), Acks.ALL, 700))
                .thenAccept(outcome -> {
                    // A deposed leader lacks the batch before. If the current one did, the writes would stall.
                    boolean isRefused = outcome.error() == ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER;
                    time.require(
                            isRefused || (outcome.isOk() && outcome.value().baseOffset() == offset),
                            () -> offset + " got " + outcome);
                    acknowledged += isRefused ? 0 : 1;
                    if (!stopped) {
                        time.after(1 + time.random.nextInt(60), this::write);
                    }
                });
    }

    private void read() {
        long start = remote().startOffset();
        long offset = start + time.random.nextLong(Math.max(1, acknowledged - start));
        boolean isUploaded = offset < remote().stableEndOffset();
        int choice = time.random.nextInt(60);
        CompletableFuture<? extends Outcome<?>> done = offset >= acknowledged
                ? completedFuture(Done.OK)
                : choice == 0 ? deleteBefore(offset) : choice < 20 ? search(offset) : fetch(time, calls, topic, offset);
        done.thenAccept(outcome -> {
            time.require(
                    outcome.isOk()
                            || outcome.error() == ErrorCode.OFFSET_NOT_AVAILABLE
                            || (outcome.error() == ErrorCode.OFFSET_OUT_OF_RANGE && mayBeOutOfRange(offset)),
                    () -> "offset " + offset + " got " + outcome);
            remoteReads += outcome.isOk() && isUploaded ? 1 : 0;
            check();
            if (!stopped) {
                time.after(100, this::read);
            }
        });
    }

    /** A deposed leader may not have the offset yet. */
    private boolean mayBeOutOfRange(long offset) {
        return offset < remote().startOffset()
                || cluster.quorum.image().topic(TOPIC).partition(0).leaderEpoch() > 0;
    }

    private CompletableFuture<Outcome<TimedOffset>> search(long offset) {
        return calls.onLeader(TOPIC, 0, core -> core.offsets().lookup(topic, 0, -1, OffsetQuery.atOrAfter(offset)))
                .thenApply(found -> {
                    long result = found.isOk() ? found.value().offset() : offset;
                    time.require(
                            result == offset
                                    || (result > offset && result <= remote().startOffset())
                                    || (result < 0 && mayBeOutOfRange(offset)),
                            () -> "the time " + offset + " was found at " + found);
                    return found;
                });
    }

    private CompletableFuture<Outcome<Long>> deleteBefore(long offset) {
        deletedBefore = Math.max(deletedBefore, offset);
        return calls.onLeader(TOPIC, 0, core -> core.recordDeleter().deleteBefore(topic, 0, offset, 700))
                .thenApply(outcome -> {
                    acknowledgedStart = Math.max(acknowledgedStart, outcome.isOk() ? offset : 0);
                    return outcome;
                });
    }
}
