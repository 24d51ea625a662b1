package io.millrace.core.routing;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.routing.PartitionLeader.BatchRead;
import io.millrace.core.routing.PartitionLeader.ReadLimits;
import io.millrace.core.routing.PartitionLeader.ReadPosition;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.runtime.CoalescedTask;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Reads partitions for a stream, through changes of leader. It keeps one long poll open at each leader, and starts none
 * while the reader is behind, so it holds at most one response for each broker.
 */
public final class StreamFetcher {
    /** Also how long a partition that is new or has moved waits to join the poll at its leader. */
    private static final int POLL_MS = 500;

    /** After this broker's follower has refused a read, the partition is read at its leader for so long. */
    private static final int FOLLOWER_BACKOFF_MS = 5000;

    /** A cursor, and its part of the poll that waits at a leader. */
    private static final int BYTES_PER_PARTITION = ClientMemory.HEAP_WEIGHT * 400;

    /** Batches that cover the offsets up to {@code nextOffset}, or else the refusal that ends the partition's reading. */
    public record PartitionUpdate(
            String topic, PartitionId partition, long offset, long nextOffset, Outcome<BatchRead> read) {
        /** Whether records that were read have been removed, from {@code nextOffset} on. */
        public boolean isTruncation() {
            return nextOffset < offset;
        }
    }

    private static final class Cursor {
        final String topic;
        final PartitionId partition;
        long offset;
        int lastEpoch;
        long pausedUntilMs = Long.MIN_VALUE;
        long atLeaderUntilMs = Long.MIN_VALUE;
        boolean isAtFollower;

        Cursor(String topic, PartitionId partition, long offset, int lastEpoch) {
            this.lastEpoch = lastEpoch;
            this.topic = topic;
            this.partition = partition;
            this.offset = offset;
        }
    }

    private final CallContext call;
    private final LeaderRouter leaders;
    private final ReadLimits limits;
    private final BooleanSupplier hasRoom;
    private final Consumer<List<PartitionUpdate>> reader;
    private final Map<PartitionId, Cursor> cursors = new HashMap<>();

    /** The cursors that are in no poll. A cursor that got records goes to the back, so that a busy partition cannot starve the rest. */
    private final Set<Cursor> idle = new LinkedHashSet<>();

    private final Set<Integer> polledBrokers = new HashSet<>();
    private final ClientMemory.Charge partitions;
    private final CoalescedTask retry;

    public StreamFetcher(
            CallContext call,
            LeaderRouter leaders,
            ReadLimits limits,
            BooleanSupplier hasRoom,
            Consumer<List<PartitionUpdate>> reader) {
        this.call = call;
        this.leaders = leaders;
        this.limits = limits;
        this.hasRoom = hasRoom;
        this.reader = reader;
        this.partitions = call.newCharge();
        this.retry = new CoalescedTask(call.loop(), this::poll);
    }

    public void add(String topic, PartitionId partition, long offset, int lastEpoch) {
        var cursor = new Cursor(topic, partition, offset, lastEpoch);
        cursors.put(partition, cursor);
        idle.add(cursor);
    }

    /** Records that an open poll brings for the partition are dropped. */
    public void remove(PartitionId partition) {
        idle.remove(cursors.remove(partition));
    }

    public boolean isEmpty() {
        return cursors.isEmpty();
    }

    /** Call it after adding partitions, and whenever the reader has room again. */
    public void poll() {
        if (call.isOver() || !hasRoom.getAsBoolean()) {
            return;
        }
        partitions.set((long) BYTES_PER_PARTITION * cursors.size());
        var refused = new ArrayList<PartitionUpdate>();
        var polls = new HashMap<Integer, List<Cursor>>();
        for (Cursor cursor : List.copyOf(idle)) {
            cursor.isAtFollower = leaders.followsIn(limits.rack(), cursor.partition)
                    && call.loop().nowMs() >= cursor.atLeaderUntilMs;
            Outcome<Integer> source =
                    cursor.isAtFollower ? Outcome.ok(leaders.nodeId()) : leaders.leaderOf(cursor.partition);
            if (!source.isOk() && !ErrorKind.awaitsLeader(source.error())) {
                refused.add(end(cursor, source.refusal()));
            } else if (!source.isOk() || call.loop().nowMs() < cursor.pausedUntilMs) {
                retry.requestAfter(CallScope.RETRY_BACKOFF_MS);
            } else if (!polledBrokers.contains(source.value())) {
                idle.remove(cursor);
                polls.computeIfAbsent(source.value(), id -> new ArrayList<>()).add(cursor);
            }
        }
        polls.forEach(this::pollAt);
        emit(refused);
    }

    private void pollAt(int brokerId, List<Cursor> polled) {
        polledBrokers.add(brokerId);
        List<ReadPosition> positions = polled.stream()
                .map(cursor -> new ReadPosition(cursor.partition, cursor.offset, cursor.lastEpoch))
                .toList();
        ClientMemory.Charge batches = call.newWorkCharge();
        call.follow(
                Futures.guarded(() -> leaders.fetchAt(
                        brokerId, call, positions, POLL_MS, leaders.withinQuota(call, limits), batches)),
                reads -> {
                    polledBrokers.remove(brokerId);
                    batches.releaseForResponse();
                    leaders.countFetched(call, reads);
                    deliver(polled, reads);
                    call.release(batches);
                    poll();
                });
    }

    private void deliver(List<Cursor> polled, List<Outcome<BatchRead>> reads) {
        var updates = new ArrayList<PartitionUpdate>();
        var served = new ArrayList<Cursor>();
        for (int i = 0; i < polled.size(); i++) {
            Cursor cursor = polled.get(i);
            // A stream outlives changes to the ACLs.
            Outcome<BatchRead> read =
                    call.permissions().onTopic(TopicAction.FETCH, cursor.topic).and(reads.get(i));
            if (!cursor.equals(cursors.get(cursor.partition))) {
                continue;
            }
            if (cursor.isAtFollower && !read.isOk()) {
                cursor.atLeaderUntilMs = call.loop().nowMs() + FOLLOWER_BACKOFF_MS;
                idle.add(cursor);
            } else if (ErrorKind.awaitsLeader(read.error())) {
                cursor.pausedUntilMs = call.loop().nowMs() + CallScope.RETRY_BACKOFF_MS;
                idle.add(cursor);
            } else if (!read.isOk()) {
                updates.add(end(cursor, read));
            } else if (read.value().divergesAt() >= cursor.offset) {
                // Nothing before the offset is missing: retention has taken the epoch with its records.
                cursor.lastEpoch = PartitionLeader.ANY_EPOCH;
                idle.add(cursor);
            } else if (read.value().divergesAt() != PartitionLeader.NO_DIVERGENCE) {
                updates.add(truncate(cursor, read.value().divergesAt()));
            } else if (read.value().batches().isEmpty()) {
                idle.add(cursor);
            } else {
                updates.add(advance(cursor, read));
                served.add(cursor);
            }
        }
        idle.addAll(served);
        emit(updates);
    }

    private static PartitionUpdate advance(Cursor cursor, Outcome<BatchRead> read) {
        long offset = cursor.offset;
        for (RecordBatch batch : RecordBatches.in(read.value().batches().asReadOnlyByteBuffer())) {
            cursor.offset = batch.nextOffset();
            cursor.lastEpoch = batch.isGap() ? PartitionLeader.ANY_EPOCH : batch.leaderEpoch();
        }
        return new PartitionUpdate(cursor.topic, cursor.partition, offset, cursor.offset, read);
    }

    private PartitionUpdate truncate(Cursor cursor, long offset) {
        remove(cursor.partition);
        return new PartitionUpdate(
                cursor.topic,
                cursor.partition,
                cursor.offset,
                offset,
                Outcome.refused(
                        ErrorCode.OFFSET_OUT_OF_RANGE,
                        "The records from offset " + offset + " to " + (cursor.offset - 1)
                                + " have been read, but were lost in an unclean election."));
    }

    private PartitionUpdate end(Cursor cursor, Outcome<BatchRead> refusal) {
        remove(cursor.partition);
        return new PartitionUpdate(cursor.topic, cursor.partition, cursor.offset, cursor.offset, refusal);
    }

    private void emit(List<PartitionUpdate> updates) {
        if (!updates.isEmpty() && !call.isOver()) {
            reader.accept(updates);
        }
    }
}
