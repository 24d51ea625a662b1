package io.millrace.replication;

import io.millrace.metadata.image.LinkedTopic;
import io.millrace.records.Marker;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.storage.segment.EpochEnd;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a leader does for a partition that a link copies, or has copied. The batches keep the source's leader epochs, by
 * which this cluster's replicas find where their logs diverge, just as the link does. Use it only on the leader's shard.
 */
public final class LeaderCopy {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderCopy.class);

    private static final int ABORT_TIMEOUT_MS = 30_000;
    private static final long ABORT_RETRY_MS = 200;

    private final EpochContext context;
    private final Leader leader;
    private final PartitionLog log;

    LeaderCopy(EpochContext context, Leader leader) {
        this.context = context;
        this.leader = leader;
        this.log = context.log();
    }

    /** The last batch's leader epoch, or -1. */
    public int lastEpoch() {
        return log.lastEpoch();
    }

    /** The high watermark. After a promotion, where the copied records end. */
    public long copiedOffset() {
        LinkedTopic linked = promoted();
        return linked == null
                ? log.highWatermark()
                : log.endOfEpoch(linked.promotionEpoch() - 1).endOffset();
    }

    /** The producers that have a transaction open, oldest first. */
    public List<ActiveProducer> openTransactions() {
        return log.openTransactions();
    }

    /** Notes the source's high watermark, up to which a consumer that has moved here may have read. */
    public void setSourceEndOffset(long offset) {
        context.replica().setSourceEndOffset(offset);
    }

    /** Whether a reader has come from the source with a position that the copy has yet to reach. */
    public boolean isBehindReader(long offset, int lastFetchedEpoch) {
        return offset > log.endOffset() && (lastFetchedEpoch < 0 || lastFetchedEpoch >= log.lastEpoch()) && isCopy();
    }

    /** Like {@link Leader#endOfEpoch}, but an epoch that has not ended in the copy reaches as far as the source's log. */
    public EpochEnd endOfEpochForClients(int epoch) {
        return isCopy() && epoch >= log.lastEpoch() && epoch < leader.leaderEpoch()
                ? new EpochEnd(
                        epoch, Math.max(log.endOffset(), context.replica().sourceEndOffset()))
                : leader.endOfEpoch(epoch);
    }

    /** Follows the source below the high watermark. It ends this leader, and the caller must then ask for a new leader epoch. */
    public void truncateTo(long offset) {
        LOG.warn(
                "Truncating {} from log end offset {} to {}: the link's source lacks those records",
                context.name(),
                log.endOffset(),
                offset);
        setSourceEndOffset(0);
        context.replica().truncate(offset);
    }

    /** Continues from an offset before which the source has deleted its records. Otherwise like {@link #truncateTo}. */
    public void restartAt(long offset) {
        LOG.info(
                "{} goes on from offset {}, where the log of the link's source starts, and not from {}",
                context.name(),
                offset,
                log.endOffset());
        context.replica().restartAt(log.logStart().originAfter(offset, -1));
    }

    /**
     * No coordinator here knows the transactions that were open when the topic was promoted. Every leader looks for them,
     * since its predecessor's markers may not have committed.
     */
    void abortCopiedTransactions() {
        if (promoted() == null || leader.hasEnded()) {
            return;
        }
        long copiedEnd = copiedOffset();
        List<ActiveProducer> copied = openTransactions().stream()
                .filter(open -> open.transactionStartOffset() < copiedEnd)
                .toList();
        for (ActiveProducer open : copied) {
            leader.appendMarker(
                    new Marker(open.id(), open.epoch(), false, Math.max(0, open.coordinatorEpoch())),
                    ABORT_TIMEOUT_MS,
                    outcome -> {});
        }
        if (!copied.isEmpty()) {
            context.loop().schedule(ABORT_RETRY_MS, this::abortCopiedTransactions);
        }
    }

    private @Nullable LinkedTopic promoted() {
        LinkedTopic linked = context.image().links().topic(context.topicId());
        return linked != null && linked.state() == LinkedTopic.State.PROMOTED ? linked : null;
    }

    private boolean isCopy() {
        return context.image().links().isCopy(context.topicId());
    }
}
