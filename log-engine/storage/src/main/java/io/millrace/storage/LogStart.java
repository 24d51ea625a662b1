package io.millrace.storage;

import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.segment.CleanupPolicy;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.Segments;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A log's start offset, and the deletion of the segments below it. A new log start offset is on disk before anyone sees
 * it, and segments are deleted after that. Only for the thread that owns the log.
 */
public final class LogStart {
    private static final Logger LOG = LoggerFactory.getLogger(LogStart.class);

    private final PartitionLog log;
    private final LogResources resources;
    private final PartitionDirectory directory;
    private final Segments segments;
    private volatile long startOffset;
    /** The running tasks that raise the log start offset past a segment. */
    private final AtomicInteger movesUnderWay = new AtomicInteger();

    LogStart(
            PartitionLog log,
            LogResources resources,
            PartitionDirectory directory,
            Segments segments,
            long startOffset) {
        this.log = log;
        this.resources = resources;
        this.directory = directory;
        this.segments = segments;
        this.startOffset = startOffset;
    }

    /**
     * The first segment's base offset. Consumers see nothing below the log start offset, but followers copy from here.
     */
    public long originOffset() {
        return segments.baseOffset();
    }

    /** Reads what a follower needs to begin at {@link #originOffset}. The answer holds if that has not moved since. */
    public LogOrigin readOrigin(long originOffset) throws IOException {
        return LogOrigin.read(directory, originOffset);
    }

    /** The base offset of the segment that holds an offset, or else of the nearest segment. */
    public long segmentBaseAt(long offset) {
        return segments.isEmpty() ? 0 : segments.holding(offset).baseOffset();
    }

    /** Its end offset. */
    public long segmentEndAt(long offset) {
        return segments.isEmpty() ? 0 : segments.holding(offset).endOffset();
    }

    /** Reads what a follower needs to begin at a segment's base offset. Blocks. */
    public interface OriginRead {
        LogOrigin run() throws IOException;
    }

    /** For a follower that need not copy the segments below this one. The answer holds if the origin has not moved since. */
    public OriginRead prepareOrigin(long baseOffset) {
        if (baseOffset == originOffset()) {
            return () -> readOrigin(baseOffset);
        }
        var skipped = new Segments(segments.before(baseOffset));
        return () -> {
            LogState state = LogState.rebuild(resources, directory, skipped, baseOffset);
            return state.isComplete() ? state.snapshot().toOrigin() : readOrigin(skipped.baseOffset());
        };
    }

    /** An origin without producers, for a log that continues records which are kept elsewhere. The epoch may be -1. */
    public LogOrigin originAfter(long offset, int lastEpoch) {
        var state = new LogState(resources.producerMemory(), offset);
        state.epochs().add(lastEpoch, offset - 1);
        return state.snapshot().toOrigin();
    }

    /** The size of the segments that reach into a range of offsets. */
    public long bytesBetween(long fromOffset, long toOffset) {
        return segments.viewFrom(fromOffset).stream()
                .takeWhile(segment -> segment.baseOffset() < toOffset)
                .mapToLong(Segment::size)
                .sum();
    }

    /**
     * The log start offset that retention asks for: the end of the last committed segment that exceeds
     * {@code retention.ms} or {@code retention.bytes}.
     */
    public long retainedFrom(CleanupPolicy policy) {
        return retainedFrom(policy, log.highWatermark());
    }

    /** The same, but of the segments that end by a committed offset. */
    public long retainedFrom(CleanupPolicy policy, long limitOffset) {
        return retainedFrom(policy, startOffset, limitOffset);
    }

    /** The same, for a start offset that the caller has read, since an I/O thread may raise it at any moment. */
    public long retainedFrom(CleanupPolicy policy, long fromOffset, long limitOffset) {
        long offset = fromOffset;
        long bytesLeft = log.sizeInBytes();
        for (Segment segment : segments.all()) {
            bytesLeft -= segment.size();
            boolean isSurplus = policy.retentionBytes() >= 0 && bytesLeft >= policy.retentionBytes();
            boolean mayGo = segment.endOffset() <= fromOffset || isSurplus || msUntilExpiry(segment, policy) == 0;
            if (!policy.deletes() || !mayGo || segment.endOffset() > limitOffset) {
                break;
            }
            offset = Math.max(offset, segment.endOffset());
        }
        return offset;
    }

    /** How long until {@code retention.ms} expires the oldest segment; Long.MAX_VALUE for never. */
    public long msUntilExpiry(CleanupPolicy policy) {
        return startOffset == segments.endOffset()
                ? Long.MAX_VALUE
                : msUntilExpiry(segments.holding(startOffset), policy);
    }

    /**
     * A task that raises the log start offset to a committed offset. It needs no free space. Call
     * {@link #prepareRemoval} after it.
     */
    public IoTask prepareMove(long offset) throws IOException {
        if (offset > log.highWatermark()) {
            throw new IllegalArgumentException("Offset " + offset + " of " + directory.path() + " is not committed");
        }
        if (offset <= startOffset) {
            return () -> {};
        }
        if (offset == segments.endOffset()) {
            log.roll();
        }
        List<Segment> leaving = segments.before(offset);

        // Without the flush, a power loss could leave the log end offset below the log start offset.
        IoTask flush = log.prepareFlush(offset > segments.active().baseOffset());
        IoTask move = () -> {
            flush.run();
            move(offset, leaving);
        };
        return leaving.isEmpty() ? move : withoutCompaction(move);
    }

    /**
     * Takes the segments below the log start offset out of the log. Returns a task that deletes their files, or null if
     * there are none.
     */
    public @Nullable IoTask prepareRemoval() {
        long start = startOffset;
        if (segments.isEmpty() || segments.all().get(0).endOffset() > start) {
            return null;
        }
        // A pending flush may still need a segment that is not flushed.
        int count = (int) segments.before(start).stream()
                .takeWhile(Segment::isRolledAndFlushed)
                .count();
        if (count == 0) {
            return null;
        }
        segments.dropFirst(count);
        long origin = originOffset();
        LOG.debug("Deleting {} segment(s) of {} below offset {}", count, directory.path(), origin);
        log.onOriginMoved(origin);
        return () -> {
            log.checkUsable();
            delayDeletionBelow(origin);
            directory.removeBelow(origin);
        };
    }

    long startOffset() {
        return startOffset;
    }

    /** Whether the first segment is about to be deleted. */
    boolean isMoving() {
        return movesUnderWay.get() > 0 || !segments.before(startOffset).isEmpty();
    }

    void resetTo(long offset) {
        startOffset = offset;
    }

    private void delayDeletionBelow(long origin) throws IOException {
        long delayMs = log.settings().deleteDelayMs();
        if (resources.delayedDeletions().shouldDelay(delayMs)) {
            for (long base : directory.segmentOffsets()) {
                if (base < origin) {
                    resources
                            .delayedDeletions()
                            .delaySegment(directory.segment(base), directory.delayed(base), delayMs);
                }
            }
        }
    }

    private long msUntilExpiry(Segment segment, CleanupPolicy policy) {
        return policy.deletes() && policy.retentionMs() >= 0
                ? SaturatingTime.until(segment.newestMs(), policy.retentionMs(), log.nowMs())
                : Long.MAX_VALUE;
    }

    /** Holds compaction off during the task: a pass reads the first segment's snapshot, and deletes later snapshots. */
    private IoTask withoutCompaction(IoTask move) {
        log.compactor().cancel();
        movesUnderWay.incrementAndGet();
        return () -> {
            try {
                move.run();
            } finally {
                movesUnderWay.decrementAndGet();
            }
        };
    }

    private void move(long offset, List<Segment> leaving) throws IOException {
        log.checkUsable();
        if (offset > startOffset) {
            if (!leaving.isEmpty()) {
                keepStateAfter(new Segments(leaving));
            }
            directory.writeStart(offset);
            LOG.debug("The log start offset of {} rises from {} to {}", directory.path(), startOffset, offset);
            startOffset = offset;
        }
    }

    /**
     * Saves the snapshot at the new first segment, unless its roll did. A failure is only logged, so that retention can
     * free a full disk.
     */
    private void keepStateAfter(Segments leaving) throws IOException {
        try {
            LogState.rebuild(resources, directory, leaving, leaving.endOffset())
                    .snapshot()
                    .saveDurably(directory);
        } catch (IOException e) {
            LOG.warn(
                    "Cannot save a snapshot, so a restart will lose the producer state of {} before offset {}: {}",
                    directory.path(),
                    leaving.endOffset(),
                    e.toString());
        }
    }
}
