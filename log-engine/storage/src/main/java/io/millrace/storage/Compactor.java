package io.millrace.storage;

import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.Segments;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a log is compacted and how far, and remembers what has been done. Only for the thread that owns the log.
 */
public final class Compactor {
    private static final long NEVER = Long.MAX_VALUE;

    private final PartitionLog log;
    private final LogResources resources;
    private final PartitionDirectory directory;
    private final Segments segments;
    private volatile CompactionHistory history;
    /** How far the last pass would have gone, had all the keys fitted into memory. */
    private volatile long intendedOffset;

    private BooleanSupplier isPaused = () -> false;
    private final AtomicReference<@Nullable Compaction> current = new AtomicReference<>();

    Compactor(
            PartitionLog log,
            LogResources resources,
            PartitionDirectory directory,
            Segments segments,
            CompactionHistory history) {
        this.log = log;
        this.resources = resources;
        this.directory = directory;
        this.segments = segments;
        this.history = history;
    }

    /** Below this offset, each key has one record at most, and no aborted record is left. */
    public long cleanedOffset() {
        return Math.max(history.cleanedOffset(), segments.baseOffset());
    }

    /** How far the log has been compacted for at least so long. */
    public long cleanedFor(long durationMs) {
        return history.cleanedFor(durationMs, log.nowMs());
    }

    /**
     * Rolls the active segment if {@code max.compaction.lag.ms} (KIP-354) has passed, or the leader has compacted into
     * it.
     */
    public void rollIfOverdue(CompactionGoals goals) throws IOException {
        if (hasActiveRecords()
                && (msUntilOverdue(segments.active(), goals) == 0
                        || segments.active().baseOffset() < leaderOffset(goals))) {
            log.roll();
        }
    }

    /** 0 if a pass is due, else how long until time alone may make one due, which may be Long.MAX_VALUE. */
    public long msUntilDue(CompactionGoals goals) {
        if (segments.isEmpty()
                || isPaused.getAsBoolean()
                || log.logStart().isMoving()
                || log.damage().exists()) {
            return NEVER;
        }
        List<Segment> cleanable = cleanable(goals);
        long untilTombstone = goals.purgeOffset() > history.firstTombstoneOffset()
                ? history.msUntilTombstoneExpiry(goals.policy().deleteRetentionMs(), log.nowMs())
                : NEVER;
        if (isDirtyEnough(cleanable, goals) || (untilTombstone == 0 && endOf(cleanable) >= cleanedOffset())) {
            return 0;
        }
        // A delay of 0 that did not make a pass due waits for an event: a flush, the high watermark or a marker.
        return LongStream.of(
                        untilTombstone,
                        msUntilOldEnough(segments.all().get(cleanable.size()), goals),
                        cleanedOffset() < log.endOffset()
                                ? msUntilOverdue(segments.holding(cleanedOffset()), goals)
                                : NEVER,
                        hasActiveRecords() ? msUntilOverdue(segments.active(), goals) : NEVER)
                .filter(ms -> ms > 0)
                .min()
                .orElse(NEVER);
    }

    /** Memory that is enough for the offset map of the next pass, unless the log more than doubles first. */
    public long wantedOffsetMapBytes() {
        return OffsetMap.bytesFor(2 * (log.endOffset() - cleanedOffset()));
    }

    /** Begins a pass if one is due. The one before must have ended. */
    public @Nullable Compaction begin(CompactionGoals goals, long offsetMapBytes) {
        if (msUntilDue(goals) > 0) {
            return null;
        }
        List<Segment> cleanable = cleanable(goals);
        long nowMs = log.nowMs();
        long keepMs = goals.policy().deleteRetentionMs();
        long purgeOffset = Math.min(goals.purgeOffset(), cleanedOffset());
        var rules = new CompactionFilter.Rules(
                log.producers().rememberedOffsets(nowMs, log.settings().producerExpirationMs()),
                log.producers().evicted(nowMs, log.settings().producerExpirationMs()),
                Math.min(purgeOffset, history.cleanedFor(keepMs, nowMs)),
                purgeOffset,
                nowMs,
                SaturatingTime.after(nowMs, keepMs));
        var plan = new Compaction.Plan(
                List.copyOf(segments.all()), cleanable.size(), cleanedOffset(), goals.policy(), rules, offsetMapBytes);
        intendedOffset = endOf(cleanable);
        var begun = new Compaction(log, resources, directory, plan);
        current.set(begun);
        return begun;
    }

    /** Cancels the pass under way. Any thread may call it. */
    void cancel() {
        Compaction running = current.get();
        if (running != null) {
            running.cancel();
        }
    }

    /** Cancels the pass under way, and begins none while the condition holds. Returns whether that pass has ended. */
    boolean pauseWhile(BooleanSupplier condition) {
        isPaused = condition;
        cancel();
        return current.get() == null;
    }

    void forget(Compaction ended) {
        current.compareAndSet(ended, null);
    }

    void rewindTo(long offset) throws IOException {
        cancel();
        intendedOffset = 0;
        if (history.cleanedOffset() > offset) {
            history = CompactionHistory.forget(directory);
        }
    }

    /** Records a finished pass, once all of its segments are on disk. */
    void record(long cleanedOffset, long firstTombstoneOffset, long keepMs) {
        history = history.with(new CompactionHistory.Pass(cleanedOffset, log.nowMs()), firstTombstoneOffset, keepMs);
        history.save(directory, log.topicId());
    }

    /** The leading segments that are flushed, stable and old enough. The active one never is. */
    private List<Segment> cleanable(CompactionGoals goals) {
        return segments.before(Math.min(log.lastStableOffset(), goals.limitOffset())).stream()
                .takeWhile(segment -> segment.isRolledAndFlushed() && msUntilOldEnough(segment, goals) == 0)
                .toList();
    }

    private boolean isDirtyEnough(List<Segment> cleanable, CompactionGoals goals) {
        long cleaned = cleanedOffset();
        List<Segment> dirty = cleanable.stream()
                .filter(segment -> segment.endOffset() > cleaned)
                .toList();
        return !dirty.isEmpty()
                && (cleaned < Math.max(intendedOffset, leaderOffset(goals))
                        || bytesOf(dirty) > goals.policy().minDirtyRatio() * bytesOf(cleanable)
                        || dirty.stream().anyMatch(segment -> msUntilOverdue(segment, goals) == 0));
    }

    /** How far the leader has compacted, or 0 while this follower is still copying up to that offset. */
    private long leaderOffset(CompactionGoals goals) {
        return goals.leaderOffset() <= log.lastStableOffset() ? goals.leaderOffset() : 0;
    }

    private long msUntilOldEnough(Segment segment, CompactionGoals goals) {
        long lagMs = goals.policy().minCompactionLagMs();
        return lagMs == 0 || segment.baseOffset() < cleanedOffset()
                ? 0
                : SaturatingTime.until(segment.newestMs(), lagMs, log.nowMs());
    }

    private long msUntilOverdue(Segment segment, CompactionGoals goals) {
        return SaturatingTime.until(segment.oldestMs(), goals.policy().maxCompactionLagMs(), log.nowMs());
    }

    private boolean hasActiveRecords() {
        return !segments.isEmpty() && segments.active().size() > 0;
    }

    private static long endOf(List<Segment> run) {
        return run.isEmpty() ? -1 : run.get(run.size() - 1).endOffset();
    }

    private static double bytesOf(List<Segment> run) {
        return run.stream().mapToDouble(Segment::size).sum();
    }
}
