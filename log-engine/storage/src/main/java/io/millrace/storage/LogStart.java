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
 * The old end of a log: its start offset, and the removal of what lies below it. The start is on disk before anyone
 * sees it, and whole segments go after that. For the log's owner.
 */
public final class LogStart {
    private static final Logger LOG = LoggerFactory.getLogger(LogStart.class);

    private final PartitionLog log;
    private final LogResources resources;
    private final PartitionDirectory directory;
    private final Segments segments;
    private volatile long startOffset;
    /** The tasks that are to take segments away, and have not ended. */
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

    /** Where the first segment begins. Consumers see nothing below the start, but followers copy from here. */
    public long originOffset() {
        return segments.baseOffset();
    }

    /** Reads what a follower needs to begin at {@link #originOffset}. The answer holds if that has not moved since. */
    public LogOrigin readOrigin(long originOffset) throws IOException {
        return LogOrigin.read(directory, originOffset);
    }

    /** Where retention would have the log start: the end of the last committed segment that is too old or too much. */
    public long retainedFrom(CleanupPolicy policy) {
        long offset = startOffset;
        long bytesLeft = log.sizeInBytes();
        for (Segment segment : segments.all()) {
            bytesLeft -= segment.size();
            boolean isSurplus = policy.retentionBytes() >= 0 && bytesLeft >= policy.retentionBytes();
            boolean mayGo = segment.endOffset() <= startOffset || isSurplus || msUntilExpiry(segment, policy) == 0;
            if (!policy.deletes() || !mayGo || segment.endOffset() > log.highWatermark()) {
                break;
            }
            offset = Math.max(offset, segment.endOffset());
        }
        return offset;
    }

    /** How long until time alone lets the oldest segment go; the largest long for never. */
    public long msUntilExpiry(CleanupPolicy policy) {
        return startOffset == segments.endOffset()
                ? Long.MAX_VALUE
                : msUntilExpiry(segments.holding(startOffset), policy);
    }

    /** A task that moves the start up to a committed offset. It needs no free space. {@link #prepareRemoval} follows. */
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

        // Or a power cut could leave the log's end below its start.
        IoTask flush = log.prepareFlush(offset > segments.active().baseOffset());
        IoTask move = () -> {
            flush.run();
            move(offset, leaving);
        };
        return leaving.isEmpty() ? move : withoutCompaction(move);
    }

    /** Takes the segments below the start out of the log. The task deletes their files; it is null if there are none. */
    public @Nullable IoTask prepareRemoval() {
        long start = startOffset;
        if (segments.isEmpty() || segments.all().get(0).endOffset() > start) {
            return null;
        }
        // A flush may be waiting for one that is not settled.
        int count = (int) segments.before(start).stream()
                .takeWhile(Segment::isRolledAndFlushed)
                .count();
        if (count == 0) {
            return null;
        }
        segments.dropFirst(count);
        long origin = originOffset();
        log.onOriginMoved(origin);
        return () -> {
            log.checkUsable();
            directory.removeBelow(origin);
        };
    }

    long startOffset() {
        return startOffset;
    }

    /** Whether the first segment is on its way out. */
    boolean isMoving() {
        return movesUnderWay.get() > 0 || !segments.before(startOffset).isEmpty();
    }

    void resetTo(long offset) {
        startOffset = offset;
    }

    private long msUntilExpiry(Segment segment, CleanupPolicy policy) {
        return policy.deletes() && policy.retentionMs() >= 0
                ? SaturatingTime.until(segment.newestMs(), policy.retentionMs(), log.nowMs())
                : Long.MAX_VALUE;
    }

    /** A pass relies on the first segment and its snapshot, and removes the snapshots after that one. */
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
            startOffset = offset;
        }
    }

    /** The roll has usually left this snapshot. Doing without one is better than a disk that cannot be freed. */
    private void keepStateAfter(Segments leaving) throws IOException {
        try {
            LogState.rebuild(resources, directory, leaving, leaving.endOffset())
                    .snapshot()
                    .saveDurably(directory);
        } catch (IOException e) {
            LOG.warn(
                    "After a restart, {} will know nothing of producers before offset {}: {}",
                    directory.path(),
                    leaving.endOffset(),
                    e.toString());
        }
    }
}
