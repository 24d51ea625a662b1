package io.millrace.storage;

import static java.util.Objects.requireNonNull;

import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.Segments;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Flushes a log, and tracks its flush point. The log's owner prepares a flush, and the I/O pool runs it. */
final class LogFlusher {
    private final PartitionDirectory directory;
    private final Segments segments;
    private volatile long flushedOffset;

    /** Counts truncations and closings, each of which cancels the flushes prepared before it. */
    private final AtomicInteger generation = new AtomicInteger();

    private long namesSyncedThroughBaseOffset = -1;
    private boolean isDirectoryDurable;
    private final AtomicBoolean hasNewFile = new AtomicBoolean();
    private @Nullable LogStateSnapshot snapshotAtRoll;

    LogFlusher(PartitionDirectory directory, Segments segments, long flushedOffset) {
        this.directory = directory;
        this.segments = segments;
        this.flushedOffset = flushedOffset;
    }

    long flushedOffset() {
        return flushedOffset;
    }

    void noteRoll(LogStateSnapshot snapshot) {
        snapshotAtRoll = snapshot;
    }

    /** Makes the next flush sync the partition directory too. */
    void noteNewFile() {
        hasNewFile.set(true);
    }

    IoTask prepare(boolean includeActive) {
        var toSync = new ArrayList<>(segments.rolledUnflushed());
        int rolled = toSync.size();
        if (includeActive && segments.endOffset() > flushedOffset) {
            toSync.add(segments.active());
        }
        if (toSync.isEmpty()) {
            return () -> {};
        }
        var flush = new Flush(
                generation.get(), toSync, rolled, toSync.get(toSync.size() - 1).endOffset(), snapshotAtRoll);
        snapshotAtRoll = null;
        return () -> run(flush);
    }

    /** Waits for a flush under way, cancels those prepared, and lowers the flush point to this offset. */
    synchronized void rewindTo(long offset) {
        generation.incrementAndGet();
        flushedOffset = Math.min(flushedOffset, offset);
        namesSyncedThroughBaseOffset = -1;
        snapshotAtRoll = null;
    }

    /** Waits for a flush under way, and cancels those prepared. */
    synchronized void stop() {
        generation.incrementAndGet();
    }

    private record Flush(
            int generation,
            List<Segment> segments,
            int rolled,
            long endOffset,
            @Nullable LogStateSnapshot snapshot) {}

    private synchronized void run(Flush flush) throws IOException {
        if (flush.generation() != generation.get()) {
            return;
        }
        for (Segment segment : flush.segments()) {
            if (!segment.isRolledAndFlushed()) {
                segment.file().sync();
            }
        }
        syncNames(flush.segments().get(flush.segments().size() - 1).baseOffset());
        flushedOffset = Math.max(flushedOffset, flush.endOffset());
        flush.segments().subList(0, flush.rolled()).forEach(Segment::markFlushed);
        if (flush.snapshot() != null) {
            flush.snapshot().saveAtRoll(directory);
        }
    }

    /** Creating a partition or a segment syncs nothing, so the first flush of its data syncs the directories. */
    private void syncNames(long throughBaseOffset) throws IOException {
        if (hasNewFile.getAndSet(false) || throughBaseOffset > namesSyncedThroughBaseOffset) {
            directory.sync();
            namesSyncedThroughBaseOffset = throughBaseOffset;
        }
        if (!isDirectoryDurable) {
            if (directory.disk().exists(directory.topicIdFile())) {
                directory.disk().sync(directory.topicIdFile());
            }
            directory.disk().sync(requireNonNull(directory.path().getParent()));
            isDirectoryDurable = true;
        }
    }
}
