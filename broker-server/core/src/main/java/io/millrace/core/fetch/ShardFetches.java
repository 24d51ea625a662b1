package io.millrace.core.fetch;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.stats.BrokerStats;
import io.millrace.metadata.image.RestoreState;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Leader;
import io.millrace.replication.ReadableReplica;
import io.millrace.replication.Shard;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.Loop;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.read.Lease;
import io.millrace.storage.segment.EpochEnd;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** What all fetches share on one shard: access to its replicas, and the queue of woken subscriptions. Use it only there. */
final class ShardFetches {
    /** The arguments of {@link ReadableLog#readRecords}. */
    record Range(ReadableReplica replica, long offset, long endOffset, int maxBytes, boolean atLeastOneBatch) {}

    private final Shard shard;
    private final IntSupplier remoteWaitMs;
    private final ClientMemory memory;
    private final BrokerStats stats;
    private final CoalescedTask wakeTask;
    private List<ShardSubscription> woken = new ArrayList<>();

    /** Set while several readers are woken at once. Those that want the same bytes share one read and one CRC check. */
    private @Nullable Map<Range, Lease> shared;

    ShardFetches(Shard shard, IntSupplier remoteWaitMs, ClientMemory memory, BrokerStats stats) {
        this.shard = shard;
        this.remoteWaitMs = remoteWaitMs;
        this.memory = memory;
        this.stats = stats;
        this.wakeTask = new CoalescedTask(shard.loop(), this::wake);
    }

    /** Any thread may ask. */
    Loop loop() {
        return shard.loop();
    }

    /** Runs the callback on the shard after the disks' reads, and the object store's loads unless those take too long. */
    void warmUp(List<Map.Entry<TopicPartition, IoTask>> reads, List<CompletableFuture<Done>> loads, Runnable callback) {
        if (loads.isEmpty()) {
            shard.warmUp(reads, callback);
            return;
        }
        CompletableFuture<Void> loaded = Futures.whenAll(loads);
        Loop.Timer limit = loop().schedule(remoteWaitMs.getAsInt(), () -> loaded.cancel(false));
        loaded.whenCompleteAsync(
                (done, tooLate) -> {
                    limit.cancel();
                    if (reads.isEmpty()) {
                        callback.run();
                    } else {
                        shard.warmUp(reads, callback);
                    }
                },
                loop());
    }

    void enqueue(ShardSubscription part) {
        woken.add(part);
        wakeTask.request();
    }

    Outcome<ReadableReplica> replicaOf(FetchPosition position, ReadSource source) {
        Topic topic = position.topic();
        if (topic.partition(position.partition()) == null) {
            return Refusals.unknownPartition(topic, position.partition());
        }
        if (shard.image().remote().restore().isRestoring(topic.id())) {
            return RestoreState.refusal(topic.name());
        }
        return source.mayBeFollower()
                ? shard.readable(position.name(), topic.id(), position.leaderEpoch())
                : shard.leader(position.name(), topic.id(), position.leaderEpoch())
                        .map(leader -> leader);
    }

    /** The watermarks, or whatever keeps the reader from reading here at this position. */
    Outcome<FetchedRecords> stateOf(FetchPosition position, ReadableReplica replica, FetchLimits limits) {
        if (replica instanceof Leader leader
                && leader.copy().isBehindReader(position.offset(), position.lastFetchedEpoch())) {
            return Outcome.ok(new FetchedRecords(Lease.EMPTY, replica, limits.isolation(), List.of(), null, stats));
        }
        ReadableLog log = replica.log();
        EpochEnd divergence = divergenceOf(position, replica);
        boolean isInLog = position.offset() >= log.startOffset() && position.offset() <= log.endOffset();
        var state = new FetchedRecords(Lease.EMPTY, replica, limits.isolation(), List.of(), divergence, stats);
        if (!(replica instanceof Leader leader)) {
            // The leader may have the offset, and either of its answers below would make the client give up its
            // position.
            return isInLog && divergence == null
                    ? Outcome.ok(state)
                    : Outcome.refused(
                            ErrorCode.NOT_LEADER_OR_FOLLOWER,
                            "This follower of " + position.name() + " lacks offset " + position.offset()
                                    + ". Ask the leader.");
        }
        if (divergence != null) {
            return Outcome.ok(state);
        }
        if (!isInLog) {
            return Outcome.refused(
                    ErrorCode.OFFSET_OUT_OF_RANGE,
                    position.name() + " runs from offset " + log.startOffset() + " to " + leader.highWatermark()
                            + ", which excludes " + position.offset() + ".");
        }
        for (int follower : limits.source()
                .nearerReplicas()
                .apply(requireNonNull(position.topic().partition(position.partition())))) {
            if (leader.canBeReadAt(follower, position.offset())) {
                return Outcome.ok(state.redirectTo(follower));
            }
        }
        return Outcome.ok(state);
    }

    Lease read(Range range, int maxCopyBytes) throws IOException {
        Lease lease = shared == null ? null : shared.get(range);
        if (lease == null) {
            lease = range.replica()
                    .log()
                    .readRecords(
                            range.offset(),
                            range.endOffset(),
                            range.maxBytes(),
                            range.atLeastOneBatch(),
                            memory.isScarce() ? 0 : maxCopyBytes);
        }
        if (shared == null || lease.isEmpty()) {
            return lease;
        }
        shared.put(range, lease);
        return lease.share();
    }

    FetchedRecords recordsOf(
            Lease lease, ReadableReplica replica, Isolation isolation, List<AbortedTransaction> aborted) {
        var records = new FetchedRecords(lease, replica, isolation, aborted, null, stats);
        records.chargeIfCopied(memory);
        return records;
    }

    private void wake() {
        List<ShardSubscription> parts = woken;
        woken = new ArrayList<>();
        shared = parts.size() > 1 ? new HashMap<>() : null;
        parts.forEach(ShardSubscription::examineWoken);
        if (shared != null) {
            shared.values().forEach(Lease::close);
            shared = null;
        }
    }

    private static @Nullable EpochEnd divergenceOf(FetchPosition position, ReadableReplica replica) {
        if (position.lastFetchedEpoch() < 0) {
            return null;
        }
        EpochEnd end = replica.endOfEpoch(position.lastFetchedEpoch());
        // A log that began after the object store's records does not know their epochs.
        return (end.epoch() >= 0 && end.epoch() < position.lastFetchedEpoch()) || end.endOffset() < position.offset()
                ? new EpochEnd(Math.max(0, end.epoch()), end.endOffset())
                : null;
    }
}
