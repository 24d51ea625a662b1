package io.millrace.core.fetch;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.stats.TopicStats;
import io.millrace.replication.Leader;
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
        Leader watched;

        boolean warmed;

        Slot(int index, FetchPosition position) {
            this.index = index;
            this.position = position;
        }
    }

    private final Shard shard;
    private final ClientMemory memory;
    private final TopicStats stats;
    private final int maxBytes;
    private final Isolation isolation;
    private final Runnable watcher;
    private final List<Slot> slots = new ArrayList<>();
    private boolean watching;
    private boolean stopped;

    ShardRead(Shard shard, FetchLimits limits, ClientMemory memory, TopicStats stats, Runnable watcher) {
        this.stats = stats;
        this.memory = memory;
        this.shard = shard;
        this.maxBytes = limits.maxBytes();
        this.isolation = limits.isolation();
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

    private void watch(Slot slot, @Nullable Leader leader) {
        if (slot.watched != null && slot.watched != leader) {
            slot.watched.unwatch(watcher);
        }
        slot.watched = leader;
        if (leader != null) {
            leader.watch(watcher);
        }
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
                FetchPosition position = slot.position;
                Outcome<Leader> leader = position.topic().partition(position.partition()) == null
                        ? Refusals.unknownPartition(position.topic(), position.partition())
                        : shard.leader(position.name(), position.topic().id(), position.leaderEpoch());
                watch(slot, watching && !stopped && leader.isOk() ? leader.value() : null);
                outcomes.put(slot.index, leader.flatMap(found -> read(slot, found)));
            }
        }

        void warmUp() throws IOException {
            for (IoTask task : warmUps) {
                task.run();
            }
        }

        private Outcome<FetchedRecords> read(Slot slot, Leader leader) {
            FetchPosition position = slot.position;
            ReadableLog log = leader.log();
            if (position.lastFetchedEpoch() >= 0) {
                EpochEnd end = leader.endOfEpoch(position.lastFetchedEpoch());
                if (end.epoch() < position.lastFetchedEpoch() || end.endOffset() < position.offset()) {
                    var divergence = new EpochEnd(Math.max(0, end.epoch()), end.endOffset());
                    return Outcome.ok(new FetchedRecords(
                            Lease.EMPTY,
                            leader,
                            isolation,
                            List.of(),
                            divergence,
                            stats,
                            position.topic().id()));
                }
            }
            if (position.offset() < log.startOffset() || position.offset() > log.endOffset()) {
                return Outcome.refused(
                        ErrorCode.OFFSET_OUT_OF_RANGE,
                        position.name() + " runs from offset " + log.startOffset() + " to " + leader.highWatermark()
                                + ", which excludes " + position.offset() + ".");
            }
            Lease lease = Lease.EMPTY;
            try {
                lease = lease(slot, leader);
                List<AbortedTransaction> aborted =
                        isolation == Isolation.READ_COMMITTED ? log.abortedIn(lease) : List.of();
                var fetched = new FetchedRecords(
                        lease,
                        leader,
                        isolation,
                        aborted,
                        null,
                        stats,
                        position.topic().id());
                fetched.chargeIfCopied(memory);
                return Outcome.ok(fetched);
            } catch (IOException e) {
                lease.close();
                leader.onError(e);
                return Refusals.unreadable(position.name(), e);
            }
        }

        private Lease lease(Slot slot, Leader leader) throws IOException {
            long offset = slot.position.offset();
            int limit = Math.max(0, Math.min(room, slot.position.maxBytes()));
            long endOffset = isolation.endOffset(leader);
            if (offset >= endOffset || (limit == 0 && hasBatch)) {
                return Lease.EMPTY;
            }
            IoTask warmUp = slot.warmed ? null : warmUpFor(leader.log(), offset, limit);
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
            Lease lease = leader.log().readRecords(offset, endOffset, limit, !hasBatch, copyBytes);
            room -= lease.sizeInBytes();
            hasBatch |= !lease.isEmpty();
            return lease;
        }
    }
}
