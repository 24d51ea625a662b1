package io.millrace.core.link.copy;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourcePartition;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Leader;
import io.millrace.storage.producer.ActiveProducer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides whether one partition can be promoted. Use it only on the partition's shard. */
final class PromotionCheck {
    /** Writes are held only if the copy is this close, so that they are held for a moment. */
    private static final long MAX_LAG_MS = 1000;

    /** The source's end offset, asked for after writes were held and the last forwarded one had been answered. */
    private record FinalOffset(long attempt, Leader leader, int sourceEpoch, long offset) {}

    private final PartitionCopy copy;
    private @Nullable FinalOffset known;
    private boolean isAsking;

    PromotionCheck(PartitionCopy copy) {
        this.copy = copy;
    }

    /** Empty if nothing is in the way. */
    String obstacle(Topic topic, Leader leader, long quietMs) {
        if (!copy.problem().isEmpty()) {
            return copy.problem();
        }
        Outcome<Done> hasAllPartitions = copy.link().routes().checkPartitionCount(topic);
        if (!hasAllPartitions.isOk()) {
            return hasAllPartitions.message();
        }
        if (copy.lagMs() > MAX_LAG_MS) {
            return "The copy is " + Math.max(0, copy.sourceEndOffset() - leader.highWatermark()) + " records and "
                    + copy.lagMs() + " ms behind.";
        }
        List<ActiveProducer> open = leader.copy().openTransactions();
        if (!open.isEmpty()) {
            return "Producer " + open.get(0).id() + " has a transaction open at the source, since offset "
                    + open.get(0).transactionStartOffset() + ".";
        }
        return copy.directWrites()
                .obstacle(quietMs, copy.link().context().loop().nowMs());
    }

    /** Call it only while writes are held and none is being forwarded. Asking is what moves it on. */
    boolean isDrained(Leader leader, long attempt) {
        long endOffset = leader.log().endOffset();
        FinalOffset last = known;
        if (last != null
                && last.attempt() == attempt
                && last.leader().equals(leader)
                && last.sourceEpoch() == copy.matchedEpoch()
                && last.offset() >= endOffset) {
            return leader.highWatermark() == last.offset() && leader.log().startOffset() >= copy.sourceStartOffset();
        }
        Outcome<SourcePartition> route = copy.route();
        if (!isAsking && route.isOk()) {
            isAsking = true;
            LinkContext context = copy.link().context();
            context.follow(copy.link().client().endOffset(route.value()), end -> {
                isAsking = false;
                if (end.isOk()) {
                    copy.directWrites().onSourceEnd(end.value(), context.loop().nowMs());
                    known = new FinalOffset(attempt, leader, route.value().leaderEpoch(), end.value());
                }
            });
        }
        return false;
    }
}
