package io.millrace.replication;

import io.millrace.metadata.Outcome;
import io.millrace.storage.CompactionGoals;
import io.millrace.storage.PartitionLog;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A leader's part in cleaning. It alone decides where the log starts, and learns how far every replica has got. Its
 * own start moves after those of its possible successors, so that none shows a lower one than clients have seen.
 */
final class LeaderCleaning {
    /** What a follower has on its disk. One that has not spoken in this epoch may have nothing. */
    private record Report(long startOffset, long cleanedOffset) {
        static final Report UNKNOWN = new Report(-1, 0);
    }

    private record News(long wantedStartOffset, long startOffset, long cleanedOffset, long purgeOffset) {}

    private final Term term;
    private final PartitionLog log;
    private final IsrTracker isr;
    private final Runnable announce;
    private final StartMover start;
    private final CompactionRunner compaction;
    private final Alarm retention;
    private final Map<Integer, Report> reports = new HashMap<>();
    private final WaitingWrites<Long> deletions = new WaitingWrites<>();

    private long checkIntervalMs;
    private long wantedStartOffset;
    private News announced = new News(0, 0, 0, 0);
    private long purgeOffset;

    /** {@code announce} runs when there is news for followers and consumers. */
    LeaderCleaning(Term term, IsrTracker isr, Runnable announce) {
        this.term = term;
        this.log = term.log();
        this.announce = announce;
        this.start = new StartMover(term);
        this.compaction = new CompactionRunner(term, () -> new CompactionGoals(term.policy(), 0, purgeOffset));
        this.retention = new Alarm(term.shard().loop(), this::applyRetention);
        this.isr = isr;
        expectReports();
    }

    void expectReports() {
        isr.state().replicas().stream()
                .filter(id -> id != term.shard().context().brokerId())
                .forEach(id -> reports.putIfAbsent(id, Report.UNKNOWN));
    }

    /** Where followers are to start. */
    long wantedStartOffset() {
        return wantedStartOffset;
    }

    long purgeOffset() {
        return purgeOffset;
    }

    WaitingWrites<Long> deletions() {
        return deletions;
    }

    void configure() {
        checkIntervalMs = term.policy().deletes() ? term.cleanerLimits().retentionCheckIntervalMs() : Long.MAX_VALUE;
        compaction.configure();
        onProgress();
    }

    void onCommitted() {
        if (log.startOffset() < log.endOffset()) {
            retention.ringWithin(checkIntervalMs);
        }
        compaction.review();
    }

    void onReport(Feed feed) {
        Report known = reports.get(feed.followerId());
        if (known != null
                && (known.startOffset() != feed.startOffset() || known.cleanedOffset() != feed.cleanedOffset())) {
            reports.put(feed.followerId(), new Report(feed.startOffset(), feed.cleanedOffset()));
            onProgress();
        }
    }

    /** A replica's start or compaction may have moved, or the set of those that matter. */
    void onProgress() {
        wantedStartOffset = Math.max(wantedStartOffset, log.startOffset());
        start.aimAt(lowestStart(wantedStartOffset, isr::maySucceed));
        long cleanedOffset = log.compactor().cleanedOffset();
        purgeOffset = cleanedOffset;
        for (Report report : reports.values()) {
            purgeOffset = Math.min(purgeOffset, report.cleanedOffset());
        }
        var news = new News(wantedStartOffset, log.startOffset(), cleanedOffset, purgeOffset);
        if (!news.equals(announced)) {
            announced = news;
            announce.run();
        }
        onCommitted();
        if (!deletions.isEmpty()) {
            // A start that this replica took on as a follower may not have reached the other successors.
            deletions.acknowledgeUpTo(
                    lowestStart(log.startOffset(), id -> term.shard().image().isActive(id) || isr.maySucceed(id)));
        }
    }

    void deleteBefore(long committedOffset, int timeoutMs, Consumer<Outcome<Long>> reply) {
        long offset = Math.max(committedOffset, log.startOffset());
        deletions.add(offset, term.nowMs() + timeoutMs, offset, reply);
        want(offset);
    }

    void close() {
        start.close();
        compaction.close();
        retention.cancel();
    }

    private void want(long startOffset) {
        wantedStartOffset = Math.max(wantedStartOffset, startOffset);
        onProgress();
    }

    private long lowestStart(long ceiling, Predicate<Integer> counts) {
        long lowest = ceiling;
        for (var report : reports.entrySet()) {
            if (counts.test(report.getKey())) {
                lowest = Math.min(lowest, report.getValue().startOffset());
            }
        }
        return lowest;
    }

    private void applyRetention() {
        if (compaction.isCompacting()) { // Removing a segment would void the pass, and a long one would never end.
            retention.ringWithin(checkIntervalMs);
            return;
        }
        long retainedFrom = log.front().retainedFrom(term.policy());
        if (retainedFrom > wantedStartOffset) {
            want(retainedFrom);
        }
        long delayMs = log.front().msUntilExpiry(term.policy());
        if (delayMs > 0) { // Otherwise the start is moving, or waits for the watermark; either leads back here.
            retention.ringWithin(Math.max(delayMs, checkIntervalMs));
        }
    }
}
