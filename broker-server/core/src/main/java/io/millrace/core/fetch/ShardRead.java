package io.millrace.core.fetch;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.Refusals;
import io.millrace.replication.ReadableReplica;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.read.Lease;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One read of some partitions of a fetch, on their shard. What is not in memory is first loaded from the disk or the object store. */
final class ShardRead {
    /** The most that one response may copy to the heap in order to skip compaction gaps. */
    private static final int MAX_COPIED_BYTES = 2 << 20;

    /** With {@code mayBeFirst}, a first batch that is larger than {@code maxBytes} is read too (KIP-74). */
    record Wanted(WatchedPartition partition, int maxBytes, boolean mayBeFirst) {}

    private final ShardFetches shard;
    private final PendingFetch fetch;
    private final Isolation isolation;
    private final List<Wanted> wanted;
    private int copyBytesLeft = MAX_COPIED_BYTES;

    ShardRead(ShardFetches shard, PendingFetch fetch, List<Wanted> wanted) {
        this.shard = shard;
        this.fetch = fetch;
        this.isolation = fetch.limits().isolation();
        this.wanted = wanted;
    }

    /** The callback runs on the shard. */
    void run(Consumer<List<PartitionReport>> callback) {
        var reports = new ArrayList<PartitionReport>(wanted.size());
        var cold = new ArrayList<Wanted>(0);
        var warmUps = new ArrayList<Map.Entry<TopicPartition, IoTask>>(0);
        var loads = new ArrayList<CompletableFuture<Done>>(0);
        for (Wanted each : wanted) {
            Outcome<FetchedRecords> state = each.partition().examine(shard, fetch);
            IoTask warmUp = each.partition().hasRecords() ? warmUpFor(each) : null;
            CompletableFuture<Done> load = each.partition().hasRecords()
                    ? each.partition()
                            .replica()
                            .loadRemote(each.partition().position().offset())
                    : null;
            if (load != null) {
                cold.add(each);
                loads.add(load);
            } else if (warmUp == null) {
                reports.add(read(each, state));
            } else {
                cold.add(each);
                FetchPosition position = each.partition().position();
                warmUps.add(Map.entry(new TopicPartition(position.topic().name(), position.partition()), warmUp));
            }
        }
        if (cold.isEmpty()) {
            callback.accept(reports);
            return;
        }
        // If a warm-up fails, the read meets the same error and reports it.
        shard.warmUp(warmUps, loads, () -> {
            cold.forEach(each -> reports.add(read(each, each.partition().examine(shard, fetch))));
            callback.accept(reports);
        });
    }

    private @Nullable IoTask warmUpFor(Wanted each) {
        ReadableLog log = each.partition().replica().log();
        long offset = each.partition().position().offset();
        return isolation == Isolation.READ_COMMITTED
                ? log.warmUpCommitted(offset, each.maxBytes())
                : log.warmUp(offset, each.maxBytes());
    }

    private PartitionReport read(Wanted each, Outcome<FetchedRecords> state) {
        WatchedPartition partition = each.partition();
        if (!partition.hasRecords()) {
            return partition.report(state);
        }
        ReadableReplica replica = partition.replica();
        FetchPosition position = partition.position();
        int maxBytes = Math.max(0, Math.min(each.maxBytes(), position.maxBytes()));
        Lease lease = Lease.EMPTY;
        try {
            var range = new ShardFetches.Range(
                    replica, position.offset(), isolation.endOffset(replica), maxBytes, each.mayBeFirst());
            lease = shard.read(range, copyBytesLeft);
            copyBytesLeft -= lease.isEmpty() || lease.bytes().isDirect() ? 0 : lease.sizeInBytes();
            List<AbortedTransaction> aborted =
                    isolation == Isolation.READ_COMMITTED ? replica.log().abortedIn(lease) : List.of();
            return partition.onRead(Outcome.ok(shard.recordsOf(lease, replica, isolation, aborted)), fetch);
        } catch (IOException e) {
            lease.close();
            replica.onError(e);
            return partition.onRead(Refusals.unreadable(position.name(), e), fetch);
        }
    }
}
