package io.millrace.core.share;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.OffsetQuery;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.core.settings.ShareConfig;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Gets a share-partition's state from the group's coordinator, and fits it to the leader's log. */
final class ShareStateLoader {
    record Loaded(long ownerEpoch, UnfinishedRanges ranges) {}

    private ShareStateLoader() {}

    /** Call it on the partition's shard. */
    static CompletableFuture<Outcome<Loaded>> load(ShareContext context, LedPartition partition) {
        return context.states()
                .load(partition)
                .thenComposeAsync(
                        stored -> stored.then(() -> rangesOf(
                                        context, partition, stored.value().getPartsList()))
                                .thenApply(ranges -> ranges.map(
                                        found -> new Loaded(stored.value().getOwnerEpoch(), found))),
                        partition.loop());
    }

    private static CompletableFuture<Outcome<UnfinishedRanges>> rangesOf(
            ShareContext context, LedPartition partition, List<StoredSharePartition> parts) {
        Topic topic = partition.image().topic(partition.id().topicId());
        if (topic == null || !partition.handle().isCurrent()) {
            return completedFuture(Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, "The leader has changed."));
        }
        if (parts.isEmpty()) {
            ShareConfig config = context.configOf(partition.groupId(), partition.image());
            OffsetQuery query = OffsetQuery.of(
                            config.startTimestamp(context.clock().millis()))
                    .under(config.isReadCommitted() ? Isolation.READ_COMMITTED : Isolation.READ_UNCOMMITTED);
            // If no record is late enough, the group starts with those that arrive during the search.
            long endOffset = partition.leader().lastStableOffset();
            return context.offsets()
                    .lookup(topic, partition.id().index(), partition.leader().leaderEpoch(), query)
                    .thenApply(start ->
                            start.map(found -> new UnfinishedRanges(found.offset() < 0 ? endOffset : found.offset())));
        }
        // After an unclean election, offsets that the group has finished may hold other records.
        int lastEpoch = parts.get(parts.size() - 1).getLastEpoch();
        long sameUpTo = lastEpoch < 0
                ? -1
                : partition.leader().copy().endOfEpochForClients(lastEpoch).endOffset();
        return completedFuture(Outcome.ok(ShareStateRows.read(parts, sameUpTo < 0 ? Long.MAX_VALUE : sameUpTo)));
    }
}
