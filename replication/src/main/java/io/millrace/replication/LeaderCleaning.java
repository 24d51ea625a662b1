package io.millrace.replication;

import io.millrace.common.Outcome;
import io.millrace.replication.isr.IsrState;
import io.millrace.replication.tiering.LeaderTiering;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.storage.CompactionGoals;
import io.millrace.storage.PartitionLog;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A leader's part in retention and compaction. The leader alone decides the log start offset, and tracks each
 * replica's. It raises its own only after its possible successors have, so that none shows a lower one than clients
 * have seen. Retention and the removal of tombstones do not wait for an offline replica, which may never return.
 */
final class LeaderCleaning {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderCleaning.class);
    private static final long MIN_REVIEW_MS = 100;

    /** What a follower has on its disk. A follower that has not reported in this epoch may have nothing. */
    private record Report(long startOffset, long cleanedOffset, long purgedOffset) {
        static final Report UNKNOWN = new Report(-1, 0, 0);
    }

    private record Announcement(
            long wantedStartOffset, long startOffset, long cleanedOffset, long purgeOffset, long purgedOffset) {}

    private final EpochContext context;
    private final PartitionLog log;
    private final IsrState isr;
    private final Runnable announce;
    private final LogStartAdvancer start;
    private final CompactionRunner compaction;
    private final LeaderTiering tiering;
    private final DeadlineTimer retention;
    private final DeadlineTimer absence;
    private final PurgedOffsetWriter purged;

    /** By follower id, how far this log was compacted when the follower began to copy it from its first segment. */
    private final Map<Integer, Long> cleanedAtFirstCopy = new HashMap<>();

    private final Map<Integer, Report> reports = new HashMap<>();
    private final PendingAcks<Long> deletions = new PendingAcks<>();

    private long checkIntervalMs;
    private long wantedStartOffset;
    private long deletedOffset;
    private long retainedOffset;
    private long wantedPurgedOffset;
    private Announcement announced = new Announcement(0, 0, 0, 0, 0);
    private long purgeOffset;

    /** {@code announce} runs when an offset changes that followers or consumers must learn. */
    LeaderCleaning(EpochContext context, IsrState isr, Runnable announce) {
        this.context = context;
        this.log = context.log();
        this.announce = announce;
        this.start = new LogStartAdvancer(context);
        this.compaction = new CompactionRunner(context, this::compactionGoals);
        this.retention = context.newTimer(this::applyRetention);
        this.absence = context.newTimer(this::onProgress);
        this.purged = new PurgedOffsetWriter(context);
        this.isr = isr;
        this.tiering = new LeaderTiering(context, this::wantedStartOffset);
        expectReports();
    }

    LeaderTiering tiering() {
        return tiering;
    }

    void expectReports() {
        isr.partition().replicas().stream()
                .filter(id -> id != context.brokerId())
                .forEach(id -> reports.putIfAbsent(id, Report.UNKNOWN));
    }

    /** The log start offset that followers are told to adopt. */
    long wantedStartOffset() {
        return wantedStartOffset;
    }

    long purgeOffset() {
        return purgeOffset;
    }

    long wantedPurgedOffset() {
        return wantedPurgedOffset;
    }

    /**
     * Whether a follower that begins to fetch must drop its log. If that log ends below the purged offset, it may hold
     * records whose tombstones or markers are gone, unless the follower copied them all from this log after they were
     * compacted.
     */
    boolean mayHaveMissedPurge(int followerId, long endOffset) {
        if (endOffset <= log.logStart().originOffset()) {
            cleanedAtFirstCopy.put(followerId, log.compactor().cleanedOffset());
            return false;
        }
        long purgedOffset = Math.min(log.flags().purgedOffset(), log.endOffset());
        return endOffset < purgedOffset
                && cleanedAtFirstCopy.getOrDefault(followerId, 0L) < purgedOffset
                && !isr.isInMaximalIsr(followerId)
                && !isr.partition().isInIsrOrElr(followerId);
    }

    /** Call it when a follower has disconnected, since retention and compaction may stop waiting for it. */
    void reviewSoon() {
        if ((context.policy().compacts() || retainedOffset > log.startOffset())) {
            absence.checkWithin(Math.max(MIN_REVIEW_MS, context.cleanerLimits().compactionBackoffMs()));
        }
    }

    PendingAcks<Long> deletions() {
        return deletions;
    }

    void configure() {
        checkIntervalMs = context.policy().deletes() || tiering.ownsStartOffset()
                ? context.cleanerLimits().retentionCheckIntervalMs()
                : Long.MAX_VALUE;
        compaction.configure();
        onProgress();
    }

    void onCommitted() {
        if (Math.min(tiering.startOffset(), log.startOffset()) < log.endOffset()) {
            retention.checkWithin(checkIntervalMs);
        }
        compaction.review();
        tiering.review();
    }

    /** Call {@link #onProgress} after it. */
    void onRemoteLogChanged() {
        retain(tiering.retainedLocallyFrom());
    }

    /** Has the replicas delete their copies of the offsets below this one, if the store has them. Returns whether it has. */
    boolean dropLocalCopies(long endOffset) {
        long offset = Math.min(tiering.deletableOffset(), log.logStart().segmentEndAt(endOffset - 1));
        if (offset >= endOffset && retain(offset)) {
            onProgress();
        }
        return offset >= endOffset;
    }

    void onReport(FollowerProgress follower) {
        Report known = reports.get(follower.followerId());
        if (known != null
                && (known.startOffset() != follower.startOffset()
                        || known.cleanedOffset() != follower.cleanedOffset()
                        || known.purgedOffset() != follower.purgedOffset())) {
            reports.put(
                    follower.followerId(),
                    new Report(follower.startOffset(), follower.cleanedOffset(), follower.purgedOffset()));
            onProgress();
        }
    }

    /**
     * Call it when a replica's log start offset or cleaned offset may have moved, or the set of possible successors.
     */
    void onProgress() {
        if (tiering.ownsStartOffset()) {
            tiering.raiseStartTo(deletedOffset);
            // A follower that cannot reach this offset cannot join the ISR, which the high watermark may be waiting
            // for.
            retain(Math.min(tiering.startOffset(), log.highWatermark()));
        } else {
            wantedStartOffset = Math.max(wantedStartOffset, deletedOffset);
        }
        wantedStartOffset = Math.max(wantedStartOffset, log.startOffset());
        start.advanceTo(Math.max(
                lowestStart(wantedStartOffset, isr::maySucceed),
                lowestStart(retainedOffset, id -> isr.maySucceed(id) && !isr.isAbsent(id))));
        long cleanedOffset = log.compactor().cleanedOffset();
        wantedPurgedOffset = Math.max(wantedPurgedOffset, log.flags().purgedOffset());
        long cleanedWithStore = Math.min(cleanedOffset, tiering.cleanedOffset());
        purgeOffset = lowest(cleanedWithStore, Report::cleanedOffset, id -> true);
        if (context.policy().compacts()) {
            purgeWithoutAbsent(cleanedWithStore);
        }
        var announcement =
                new Announcement(wantedStartOffset, log.startOffset(), cleanedOffset, purgeOffset, wantedPurgedOffset);
        if (!announcement.equals(announced)) {
            announced = announcement;
            announce.run();
        }
        onCommitted();
        if (!deletions.isEmpty()) {
            // A log start offset that this replica adopted as a follower may not have reached the other successors.
            deletions.acknowledgeUpTo(lowestStart(
                    Math.min(log.startOffset(), tiering.startOffset()),
                    id -> context.image().isActive(id) || isr.maySucceed(id)));
        }
    }

    void deleteBefore(long committedOffset, int timeoutMs, Consumer<Outcome<Long>> reply) {
        long offset = Math.max(committedOffset, tiering.startOffset());
        deletions.add(offset, context.nowMs() + timeoutMs, offset, reply);
        deletedOffset = Math.max(deletedOffset, offset);
        onProgress();
    }

    void close() {
        start.close();
        compaction.close();
        retention.cancel();
        absence.cancel();
        purged.close();
        tiering.close();
    }

    /**
     * An offline replica holds tombstones and markers back for {@code delete.retention.ms} at most. All other replicas
     * first store the purged offset, so that any later leader can make the returning replica drop its log.
     */
    private void purgeWithoutAbsent(long cleanedOffset) {
        Predicate<Integer> isPresent = id -> !isr.isAbsent(id);
        long cleanedByPresent = lowest(cleanedOffset, Report::cleanedOffset, isPresent);
        if (cleanedByPresent <= purgeOffset) {
            return;
        }
        long agedOffset = Math.min(
                cleanedByPresent, log.compactor().cleanedFor(context.policy().deleteRetentionMs()));
        if (agedOffset > Math.max(purgeOffset, wantedPurgedOffset)) {
            wantedPurgedOffset = agedOffset;
            purged.raiseTo(agedOffset);
        }
        long storedOffset = lowest(log.flags().purgedOffset(), Report::purgedOffset, isPresent);
        purgeOffset = Math.max(purgeOffset, Math.min(storedOffset, cleanedByPresent));
        if (agedOffset < cleanedByPresent) {
            reviewSoon();
        }
    }

    private CompactionGoals compactionGoals() {
        return new CompactionGoals(context.policy(), 0, purgeOffset, tiering.compactionLimit());
    }

    /** Asks for a start offset without waiting for offline replicas. Returns whether it is a new one. */
    private boolean retain(long startOffset) {
        boolean isNew = startOffset > Math.max(retainedOffset, log.startOffset());
        if (isNew) {
            retainedOffset = startOffset;
            wantedStartOffset = Math.max(wantedStartOffset, startOffset);
        }
        return isNew;
    }

    private long lowestStart(long ceiling, Predicate<Integer> counts) {
        return lowest(ceiling, Report::startOffset, counts);
    }

    private long lowest(long ceiling, ToLongFunction<Report> offset, Predicate<Integer> counts) {
        long lowest = ceiling;
        for (var report : reports.entrySet()) {
            if (counts.test(report.getKey())) {
                lowest = Math.min(lowest, offset.applyAsLong(report.getValue()));
            }
        }
        return lowest;
    }

    private void applyRetention() {
        if (compaction.isCompacting()) { // Deleting a segment would cancel the pass.
            retention.checkWithin(checkIntervalMs);
            return;
        }
        if (tiering.ownsStartOffset()) {
            tiering.applyRetention();
            retain(tiering.retainedLocallyFrom());
            onProgress();
            return;
        }
        long retainedFrom = log.logStart().retainedFrom(context.policy());
        if (retain(retainedFrom)) {
            LOG.debug(
                    "Retention moves the log start offset of {} to {}, under {}",
                    context.name(),
                    retainedFrom,
                    context.policy());
            onProgress();
        }
        long delayMs = log.logStart().msUntilExpiry(context.policy());
        if (delayMs > 0) { // At 0, onProgress or onCommitted sets the timer.
            retention.checkWithin(Math.max(delayMs, checkIntervalMs));
        }
    }
}
