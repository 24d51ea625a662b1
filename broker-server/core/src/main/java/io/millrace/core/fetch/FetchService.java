package io.millrace.core.fetch;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.stats.BrokerStats;
import io.millrace.replication.ReplicaManager;
import io.millrace.replication.Shard;
import io.millrace.runtime.Loop;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;

/** Reads committed batches from the partitions that this broker leads, or follows in sync. It checks no permission. */
public final class FetchService {
    private final ReplicaManager replicas;
    private final int maxBytes;
    private final Map<Shard, ShardFetches> shards = new HashMap<>();

    public FetchService(
            ReplicaManager replicas, int maxBytes, IntSupplier remoteWaitMs, ClientMemory memory, BrokerStats stats) {
        this.replicas = replicas;
        this.maxBytes = maxBytes;
        replicas.shards().forEach(shard -> shards.put(shard, new ShardFetches(shard, remoteWaitMs, memory, stats)));
    }

    /** For a reader that fetches again and again. Its futures complete on the loop. */
    public FetchSubscription subscribe(Loop loop) {
        return new FetchSubscription(this, loop);
    }

    /** A single {@link FetchSubscription#fetchAll}, which any thread may start. Cancelling the future ends the wait. */
    public CompletableFuture<List<Outcome<FetchedRecords>>> fetch(
            List<FetchPosition> positions, FetchLimits limits, Loop loop) {
        FetchSubscription once = subscribe(loop);
        var result = new CompletableFuture<List<Outcome<FetchedRecords>>>();
        loop.execute(() -> once.fetchAll(positions, limits).thenAccept(fetched -> {
            if (!result.complete(fetched)) {
                FetchedRecords.close(fetched);
            }
        }));
        result.whenComplete((fetched, cancelled) -> loop.execute(once::close));
        return result;
    }

    /** For a caller that has no loop of its own. */
    public CompletableFuture<List<Outcome<FetchedRecords>>> fetch(FetchPosition position, FetchLimits limits) {
        return fetch(List.of(position), limits, shardOf(position).loop());
    }

    ShardFetches shardOf(FetchPosition position) {
        return requireNonNull(shards.get(replicas.shardOf(position.name())));
    }

    FetchLimits cap(FetchLimits limits) {
        int cap = Math.max(0, Math.min(limits.maxBytes(), maxBytes));
        return new FetchLimits(
                limits.maxWaitMs(), Math.min(limits.minBytes(), cap), cap, limits.isolation(), limits.source());
    }
}
