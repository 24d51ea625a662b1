package io.millrace.replication;

import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.io.IoTask;
import java.util.function.BiConsumer;

/**
 * Decides when a log is flushed, by {@code flush.messages} and {@code flush.ms}. One flush runs at a time, so the
 * writes that arrive meanwhile share the next.
 */
final class FlushScheduler {
    private static final long NEVER = Long.MAX_VALUE;

    private final Loop loop;
    private final PartitionLog log;

    private final BiConsumer<IoTask, Runnable> runner;
    private final DeadlineTimer timer;
    private ReplicaSettings settings;
    private long dirtySinceMs = NEVER;

    /** Until the log is flushed this far, only what is flushed is confirmed. */
    private long mustFlushOffset;

    private boolean flushing;
    private boolean closed;

    /** The runner runs a task on the I/O pool, and then its callback on the shard. */
    FlushScheduler(Loop loop, PartitionLog log, ReplicaSettings settings, BiConsumer<IoTask, Runnable> runner) {
        this.loop = loop;
        this.timer = new DeadlineTimer(loop, this::onAppended);
        this.log = log;
        this.settings = settings;
        this.runner = runner;
    }

    void configure(ReplicaSettings newSettings) {
        settings = newSettings;
        if (settings.flushMs() == NEVER) {
            dirtySinceMs = NEVER;
        } else if (dirtySinceMs != NEVER) {
            timer.set(settings.flushMs() - (loop.nowMs() - dirtySinceMs));
        }
        onAppended();
    }

    /**
     * What this replica counts towards the high watermark: its log end offset, or its flush point if it must sync
     * first.
     */
    long confirmedOffset() {
        return settings.syncsBeforeAcknowledging() || log.flushedOffset() < mustFlushOffset
                ? log.flushedOffset()
                : log.endOffset();
    }

    /**
     * For a replica that a reassignment adds: it must flush before it joins the ISR, since the replica that it replaces
     * had the old records on disk and is about to be deleted.
     */
    void flushOnceCaughtUp() {
        mustFlushOffset = NEVER;
    }

    void onCaughtUp() {
        if (mustFlushOffset == NEVER) {
            mustFlushOffset = log.endOffset();
            onAppended();
        }
    }

    void onAppended() {
        if (settings.flushMs() != NEVER && dirtySinceMs == NEVER && log.flushedOffset() < log.endOffset()) {
            dirtySinceMs = loop.nowMs();
            timer.set(settings.flushMs());
        }
        if (!flushing && (isActiveSegmentDue() || log.hasUnflushedSegments())) {
            flushing = true;
            // Flush later in this turn of the loop, so that the turn's other appends share the flush.
            loop.execute(this::flush);
        }
    }

    void close() {
        closed = true;
        timer.close();
    }

    private boolean isActiveSegmentDue() {
        return log.endOffset() - log.flushedOffset() >= settings.flushMessages()
                || (mustFlushOffset != NEVER && log.flushedOffset() < mustFlushOffset)
                || (dirtySinceMs != NEVER && loop.nowMs() - dirtySinceMs >= settings.flushMs());
    }

    private void flush() {
        if (closed) {
            return;
        }
        boolean includeActive = isActiveSegmentDue();
        if (includeActive) {
            dirtySinceMs = NEVER;
            timer.cancel();
        }
        runner.accept(log.prepareFlush(includeActive), () -> {
            flushing = false;
            if (!closed) {
                onAppended();
            }
        });
    }
}
