package io.millrace.core.fetch;

import io.millrace.common.Outcome;
import org.jspecify.annotations.Nullable;

/** One partition of a {@link FetchSubscription}, as the reader's loop knows it. */
final class FetchSlot {
    final ShardSubscription part;

    /** Only for the shard. */
    final WatchedPartition watched;

    FetchPosition position;

    /** Lower ones have first claim on a fetch's byte limit. */
    long order;

    /** Where the shard takes the reader to be: after the batches that it last read. */
    @Nullable
    FetchPosition assumed;

    /** The shard's latest report during the current fetch. */
    @Nullable
    PartitionReport report;

    /** What the last fetch that mentioned this partition said, without its records. */
    @Nullable
    Outcome<FetchedRecords> lastResult;

    FetchSlot(ShardSubscription part, FetchPosition position, long order) {
        this.part = part;
        this.position = position;
        this.order = order;
        this.watched = new WatchedPartition(this, part, position);
    }

    /** Queues the position for the shard, unless the shard assumes it already. */
    void syncPosition() {
        if (assumed == null || !assumed.isSameAs(position)) {
            assumed = position;
            part.queueMove(watched, position);
        }
    }
}
