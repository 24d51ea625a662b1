package io.millrace.core.fetch;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.stats.BrokerStats;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Leader;
import io.millrace.replication.ReadableReplica;
import io.millrace.replication.Shard;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.read.Lease;
import io.millrace.storage.segment.EpochEnd;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The partitions of a fetch that belong to one shard. The reads run on that shard. */
final class ShardRead {

    /** The most that one response may copy to the heap in order to skip compaction gaps. */
    private static final int MAX_COPIED_BYTES = 2 << 20;

    /** One partition of the fetch. */
    private static final class Slot {
        final int index;
        final FetchPosition position;

        @Nullable
        ReadableReplica watched;

        boolean warmed;

        Slot(int index, FetchPosition position) {
            this.index = index;
            this.position = position;
        }
    }

    private final Shard shard;
    private final ClientMemory memory;
    private final BrokerStats stats;
    private final int maxBytes;
    private final Isolation isolation;
    private final ReadSource source;
    private final Runnable watcher;
    private final List<Slot> slots = new ArrayList<>();
    private boolean watching;
    private boolean stopped;

    ShardRead(Shard shard, FetchLimits limits, ClientMemory memory, BrokerStats stats, Runnable watcher) {
        this.stats = stats;
        this.memory = memory;
        this.shard = shard;
        this.maxBytes = limits.maxBytes();
        this.isolation = limits.isolation();
        this.source = limits.source();
        this.watcher = watcher;
    }

    void add(int index, FetchPosition position) {
        slots.add(new Slot(index, position));
    }

    /** Reads once. With {@code watch}, the watcher runs when there may be more. Results are keyed by position index. */
    void start(boolean watch, Consumer<Map<Integer, Outcome<FetchedRecords>>> done) {
        shard.loop().execute(() -> {
            watching = watch;
            var pass = new Pass();
            if (pass.warmUps.isEmpty()) {
                done.accept(pass.outcomes);
                return;
            }
            FetchedRecords.close(pass.outcomes.values());
            // If the warm-up fails, the second read hits the same error and reports it.
            shard.offload(pass::warmUp, failure -> done.accept(new Pass().outcomes));
        });
    }

    void stopWatching() {
        shard.loop().execute(() -> {
            stopped = true;
            slots.forEach(slot -> watch(slot, null));
        });
    }

    private void watch(Slot slot, @Nullable ReadableReplica replica) {
        if (slot.watched != null && !slot.watched.equals(replica)) {
            slot.watched.unwatch(watcher);
        }
        slot.watched = replica;
        if (replica != null) {
            replica.watch(watcher);
        }
    }

    private Outcome<ReadableReplica> replicaOf(FetchPosition position) {
        Topic topic = position.topic();
        if (topic.partition(position.partition()) == null) {
            return Refusals.unknownPartition(topic, position.partition());
        }
        return source.mayBeFollower()
                ? shard.readable(position.name(), topic.id(), position.leaderEpoch())
                : shard.leader(position.name(), topic.id(), position.leaderEpoch())
                        .map(leader -> leader);
    }

    /** The answer if the position calls for no read here, or else null. */
    private @Nullable Outcome<FetchedRecords> answerWithoutRecords(FetchPosition position, ReadableReplica replica) {
        ReadableLog log = replica.log();
        EpochEnd divergence = divergenceOf(position, replica);
        boolean isInLog = position.offset() >= log.startOffset() && position.offset() <= log.endOffset();
        if (!(replica instanceof Leader leader)) {
            // The leader may have the offset, and either of its answers below would make the client give up its
            // position.
            return isInLog && divergence == null
                    ? null
                    : Outcome.refused(
                            ErrorCode.NOT_LEADER_OR_FOLLOWER,
                            "This follower of " + position.name() + " lacks offset " + position.offset()
                                    + ". Ask the leader.");
        }
        if (divergence != null) {
            return Outcome.ok(new FetchedRecords(Lease.EMPTY, leader, isolation, List.of(), divergence, stats));
        }
        if (!isInLog) {
            return Outcome.refused(
                    ErrorCode.OFFSET_OUT_OF_RANGE,
                    position.name() + " runs from offset " + log.startOffset() + " to " + leader.highWatermark()
                            + ", which excludes " + position.offset() + ".");
        }
        for (int follower :
                source.nearerReplicas().apply(requireNonNull(position.topic().partition(position.partition())))) {
            if (leader.canBeReadAt(follower, position.offset())) {
                return Outcome.ok(new FetchedRecords(Lease.EMPTY, leader, isolation, List.of(), null, stats)
                        .redirectTo(follower));
            }
        }
        return null;
    }

    private static @Nullable EpochEnd divergenceOf(FetchPosition position, ReadableReplica replica) {
        if (position.lastFetchedEpoch() < 0) {
            return null;
        }
        EpochEnd end = replica.endOfEpoch(position.lastFetchedEpoch());
        return end.epoch() < position.lastFetchedEpoch() || end.endOffset() < position.offset()
                ? new EpochEnd(Math.max(0, end.epoch()), end.endOffset())
                : null;
    }

    private @Nullable IoTask warmUpFor(ReadableLog log, long offset, int bytes) {
        return isolation == Isolation.READ_COMMITTED ? log.warmUpCommitted(offset, bytes) : log.warmUp(offset, bytes);
    }

    /**
     * One read of all partitions. A partition that is not in the page cache yields nothing, and adds a warm-up task.
     */
    private final class Pass {
        final Map<Integer, Outcome<FetchedRecords>> outcomes = new HashMap<>();
        final List<IoTask> warmUps = new ArrayList<>();
        private int room = maxBytes;
        private boolean hasBatch;

        Pass() {
            for (Slot slot : slots) {
                Outcome<ReadableReplica> replica = replicaOf(slot.position);
                watch(slot, watching && !stopped && replica.isOk() ? replica.value() : null);
                outcomes.put(slot.index, replica.flatMap(found -> read(slot, found)));
            }
        }

        void warmUp() throws IOException {
            for (IoTask task : warmUps) {
                task.run();
            }
        }

        private Outcome<FetchedRecords> read(Slot slot, ReadableReplica replica) {
            Outcome<FetchedRecords> answer = answerWithoutRecords(slot.position, replica);
            if (answer != null) {
                return answer;
            }
            Lease lease = Lease.EMPTY;
            try {
                lease = lease(slot, replica);
                List<AbortedTransaction> aborted =
                        isolation == Isolation.READ_COMMITTED ? replica.log().abortedIn(lease) : List.of();
                var fetched = new FetchedRecords(lease, replica, isolation, aborted, null, stats);
                fetched.chargeIfCopied(memory);
                return Outcome.ok(fetched);
            } catch (IOException e) {
                lease.close();
                replica.onError(e);
                return Refusals.unreadable(slot.position.name(), e);
            }
        }

        private Lease lease(Slot slot, ReadableReplica replica) throws IOException {
            long offset = slot.position.offset();
            int limit = Math.max(0, Math.min(room, slot.position.maxBytes()));
            long endOffset = isolation.endOffset(replica);
            if (offset >= endOffset || (limit == 0 && hasBatch)) {
                return Lease.EMPTY;
            }
            IoTask warmUp = slot.warmed ? null : warmUpFor(replica.log(), offset, limit);
            if (warmUp != null) {
                warmUps.add(() -> {
                    slot.warmed = true;
                    warmUp.run();
                });
                room -= limit;
                hasBatch = true;
                return Lease.EMPTY;
            }
            int copyBytes = memory.isScarce() ? 0 : MAX_COPIED_BYTES - (maxBytes - room);
            Lease lease = replica.log().readRecords(offset, endOffset, limit, !hasBatch, copyBytes);
            room -= lease.sizeInBytes();
            hasBatch |= !lease.isEmpty();
            return lease;
        }
    }
}
