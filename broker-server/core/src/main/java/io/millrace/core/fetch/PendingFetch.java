package io.millrace.core.fetch;

import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.stats.BrokerStats;
import io.millrace.replication.ReplicaManager;
import io.millrace.replication.Shard;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * One long poll. It reads on each shard involved, and again whenever a high watermark advances, until it has enough.
 */
final class PendingFetch {
    private final List<FetchPosition> positions;
    private final FetchLimits limits;
    private final Loop loop;

    private final Collection<ShardRead> reads;
    private final CompletableFuture<List<Outcome<FetchedRecords>>> result = new CompletableFuture<>();
    private final Map<Integer, Outcome<FetchedRecords>> found = new TreeMap<>();

    private final DeadlineTimer deadline;
    private int readsInFlight;
    private boolean woken;
    private boolean expired;

    PendingFetch(
            ReplicaManager replicas,
            List<FetchPosition> positions,
            FetchLimits limits,
            Loop loop,
            ClientMemory memory,
            BrokerStats stats) {
        this.positions = positions;
        this.limits = limits;
        this.loop = loop;
        this.deadline = new DeadlineTimer(loop, this::expire);

        this.expired = limits.maxWaitMs() <= 0 || limits.minBytes() <= 0;
        var byShard = new LinkedHashMap<Shard, ShardRead>();
        for (int index = 0; index < positions.size(); index++) {
            byShard.computeIfAbsent(
                            replicas.shardOf(positions.get(index).name()),
                            shard -> new ShardRead(shard, limits, memory, stats, () -> loop.execute(this::read)))
                    .add(index, positions.get(index));
        }
        this.reads = byShard.values();
    }

    CompletableFuture<List<Outcome<FetchedRecords>>> start() {
        result.whenComplete((outcomes, cancelled) -> loop.execute(this::stopWaiting));
        loop.execute(this::read);
        return result;
    }

    private void read() {
        woken = readsInFlight > 0;
        if (woken || result.isDone()) {
            return;
        }
        readsInFlight = reads.size();
        reads.forEach(read -> read.start(!expired, part -> loop.execute(() -> onPart(part))));
        if (reads.isEmpty()) {
            finishOrWait();
        }
    }

    private void onPart(Map<Integer, Outcome<FetchedRecords>> part) {
        found.putAll(part);
        if (--readsInFlight == 0) {
            finishOrWait();
        }
    }

    private void finishOrWait() {
        List<Outcome<FetchedRecords>> outcomes = List.copyOf(found.values());
        found.clear();
        applyLimit(outcomes);
        if ((expired || isEnough(outcomes)) && result.complete(outcomes)) {

            outcomes.stream()
                    .filter(Outcome::isOk)
                    .forEach(outcome -> outcome.value().countAsServed());
            return;
        }
        FetchedRecords.close(outcomes);
        if (!expired && !deadline.isSet() && !result.isDone()) {
            deadline.set(limits.maxWaitMs());
        }
        if (woken) {
            read();
        }
    }

    /** Each shard kept to the fetch's byte limit on its own, so together they may exceed it. */
    private void applyLimit(List<Outcome<FetchedRecords>> outcomes) {
        int bytes = 0;
        for (int index = 0; index < outcomes.size(); index++) {
            Outcome<FetchedRecords> outcome = outcomes.get(index);
            if (outcome.isOk()) {
                int ownLimit = positions.get(index).maxBytes();
                outcome.value().trim(Math.max(0, Math.min(ownLimit, limits.maxBytes() - bytes)), bytes == 0);
                bytes += outcome.value().sizeInBytes();
            }
        }
    }

    private boolean isEnough(List<Outcome<FetchedRecords>> outcomes) {
        long available = 0;
        for (int index = 0; index < outcomes.size(); index++) {
            Outcome<FetchedRecords> outcome = outcomes.get(index);
            if (!outcome.isOk()
                    || outcome.value().divergence() != null
                    || outcome.value().preferredReadReplica() != FetchedRecords.NO_REPLICA) {
                return true;
            }
            // Waiting cannot add to a partition that already has more than this fetch will take.
            int size = outcome.value().sizeInBytes();
            available += outcome.value().isCutShort()
                    ? Math.max(size, positions.get(index).maxBytes())
                    : size;
        }
        return available >= limits.minBytes();
    }

    private void expire() {
        expired = true;
        read();
    }

    private void stopWaiting() {
        deadline.cancel();
        reads.forEach(ShardRead::stopWatching);
    }
}
