package io.millrace.core.fetch;

import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.stats.BrokerStats;
import io.millrace.replication.ReplicaManager;
import io.millrace.runtime.Loop;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Reads committed batches from the partitions that this broker leads, or follows in sync. It checks no permission. */
public final class FetchService {
    private final ReplicaManager replicas;
    private final int maxBytes;
    private final ClientMemory memory;
    private final BrokerStats stats;

    public FetchService(ReplicaManager replicas, int maxBytes, ClientMemory memory, BrokerStats stats) {
        this.memory = memory;
        this.replicas = replicas;
        this.maxBytes = maxBytes;
        this.stats = stats;
    }

    /**
     * Gives one result for each position, in order. Earlier positions have first claim on the byte limit. Cancelling
     * the future ends the wait.
     *
     * @param loop runs the wait and completes the future
     */
    public CompletableFuture<List<Outcome<FetchedRecords>>> fetch(
            List<FetchPosition> positions, FetchLimits limits, Loop loop) {
        int cap = Math.max(0, Math.min(limits.maxBytes(), maxBytes));
        var capped = new FetchLimits(
                limits.maxWaitMs(), Math.min(limits.minBytes(), cap), cap, limits.isolation(), limits.source());
        return new PendingFetch(replicas, positions, capped, loop, memory, stats).start();
    }

    /** For a caller that has no loop of its own. */
    public CompletableFuture<List<Outcome<FetchedRecords>>> fetch(FetchPosition position, FetchLimits limits) {
        return fetch(
                List.of(position), limits, replicas.shardOf(position.name()).loop());
    }
}
