package io.millrace.core.routing;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.fetch.FetchSubscription;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.routing.PartitionLeader.BatchRead;
import io.millrace.core.routing.PartitionLeader.ReadLimits;
import io.millrace.core.routing.PartitionLeader.ReadPosition;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.runtime.CoalescedTask;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads partitions for a stream, through changes of leader. It keeps one long poll open at each leader, and starts none
 * while the reader is behind, so it holds at most one response for each broker.
 *
 * <p>The reader gets this broker's batches in the log's mapping, and must send or copy them before it returns. So no slow
 * client and no cancelled call can keep a segment leased.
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

        /** The same update, for a reader that keeps it. */
        public PartitionUpdate onHeap() {
            return new PartitionUpdate(topic, partition, offset, nextOffset, read.map(BatchRead::onHeap));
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

    /** The cursors that stay in this broker's poll, from one to the next, until they have a result. */
    private final Map<PartitionId, Cursor> subscribed = new LinkedHashMap<>();

    private final LocalSubscription local;
    private final Set<Integer> polledBrokers = new HashSet<>();
    private final ClientMemory.Charge partitions;
    private final CoalescedTask retry;

    /** The image by which the subscribed cursors were authorized, and found to be on this broker. */
    private long subscribedVersion;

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
        this.local = leaders.local().subscribe(call, limits);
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
        if (subscribed.remove(partition) != null) {
            local.remove(partition);
        }
    }

    public boolean isEmpty() {
        return cursors.isEmpty();
    }

    /** Call it after adding partitions, and whenever the reader has room again. */
    public void poll() {
        if (call.isOver() || !hasRoom.getAsBoolean()) {
            return;
        }
        ClusterImage image = leaders.image();
        var refused = new ArrayList<PartitionUpdate>();
        boolean mayPollHere = !polledBrokers.contains(leaders.nodeId());
        if (mayPollHere && image.version() != subscribedVersion) {
            subscribedVersion = image.version();
            unsubscribeAll(refused);
        }
        var polls = new HashMap<Integer, List<Cursor>>();
        for (Cursor cursor : List.copyOf(idle)) {
            cursor.isAtFollower = leaders.followsIn(limits.rack(), cursor.partition, image)
                    && call.loop().nowMs() >= cursor.atLeaderUntilMs;
            Outcome<Integer> source =
                    cursor.isAtFollower ? Outcome.ok(leaders.nodeId()) : LeaderRouter.leaderOf(cursor.partition, image);
            if (!source.isOk() && !ErrorKind.awaitsLeader(source.error())) {
                refused.add(end(cursor, source.refusal()));
            } else if (!source.isOk() || call.loop().nowMs() < cursor.pausedUntilMs) {
                retry.requestAfter(CallScope.RETRY_BACKOFF_MS);
            } else if (!polledBrokers.contains(source.value())) {
                idle.remove(cursor);
                polls.computeIfAbsent(source.value(), id -> new ArrayList<>()).add(cursor);
            }
        }
        if (mayPollHere) {
            pollHere(image, requireNonNullElse(polls.remove(leaders.nodeId()), List.of()));
        }
        polls.forEach(this::pollAt);
        partitions.set((long) BYTES_PER_PARTITION * cursors.size()
                + (long) FetchSubscription.HEAP_BYTES_PER_PARTITION * subscribed.size());
        emit(refused);
    }

    /** A new image may have other ACLs, leaders or racks. */
    private void unsubscribeAll(List<PartitionUpdate> refused) {
        subscribed.keySet().forEach(local::remove);
        idle.addAll(subscribed.values());
        subscribed.clear();
        for (Cursor cursor : List.copyOf(idle)) {
            Outcome<Done> allowed = mayRead(cursor);
            if (!allowed.isOk()) {
                refused.add(end(cursor, allowed.refusal()));
            }
        }
    }

    private void pollHere(ClusterImage image, List<Cursor> added) {
        added.forEach(cursor -> subscribed.put(cursor.partition, cursor));
        if (subscribed.isEmpty()) {
            local.clear();
            return;
        }
        open(
                leaders.nodeId(),
                charge -> local.poll(image, positionsOf(added), POLL_MS, leaders.withinQuota(call, limits), charge),
                subscribed::remove);
    }

    private void pollAt(int brokerId, List<Cursor> polled) {
        var byPartition = new LinkedHashMap<PartitionId, Cursor>();
        polled.forEach(cursor -> byPartition.put(cursor.partition, cursor));
        open(
                brokerId,
                charge -> leaders.fetchAt(
                                brokerId, call, positionsOf(polled), POLL_MS, leaders.withinQuota(call, limits), charge)
                        .thenApply(reads -> new LeasedReads(List.copyOf(byPartition.keySet()), reads, List.of())),
                byPartition::get);
    }

    private static List<ReadPosition> positionsOf(List<Cursor> polled) {
        return polled.stream()
                .map(cursor -> new ReadPosition(cursor.partition, cursor.offset, cursor.lastEpoch))
                .toList();
    }

    private void open(
            int brokerId,
            Function<ClientMemory.Charge, CompletableFuture<LeasedReads>> read,
            Function<PartitionId, @Nullable Cursor> takeCursor) {
        polledBrokers.add(brokerId);
        ClientMemory.Charge batches = call.newWorkCharge();
        call.follow(Futures.guarded(() -> read.apply(batches)), leased -> {
            try (leased) {
                polledBrokers.remove(brokerId);
                batches.releaseForResponse();
                leaders.countFetched(call, leased.reads());
                deliver(leased, takeCursor);
            }
            call.release(batches);
            poll();
        });
    }

    /** A stream outlives changes to the ACLs. */
    private Outcome<Done> mayRead(Cursor cursor) {
        return call.permissions().onTopic(TopicAction.FETCH, cursor.topic);
    }

    private void deliver(LeasedReads leased, Function<PartitionId, @Nullable Cursor> takeCursor) {
        var updates = new ArrayList<PartitionUpdate>();
        var served = new ArrayList<Cursor>();
        for (int i = 0; i < leased.partitions().size(); i++) {
            Cursor cursor = takeCursor.apply(leased.partitions().get(i));
            if (cursor == null || !cursor.equals(cursors.get(cursor.partition))) {
                continue;
            }
            Outcome<BatchRead> read = mayRead(cursor).and(leased.reads().get(i));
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
