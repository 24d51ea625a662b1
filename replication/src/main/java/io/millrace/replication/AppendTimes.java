package io.millrace.replication;

import java.util.ArrayDeque;
import java.util.Deque;

/** Remembers roughly when a log reached which offset, so that lag runs from the oldest append not yet confirmed. */
final class AppendTimes {
    /** Bounds the marks that are kept. An append may count as late by this fraction of the lag too soon. */
    private static final int MARKS_PER_LAG = 20;

    private static final class Mark {
        final long timeMs;
        long endOffset;

        Mark(long timeMs) {
            this.timeMs = timeMs;
        }
    }

    private final long maxLagMs;
    private final Deque<Mark> marks = new ArrayDeque<>(2);
    private long overdueOffset = -1;

    AppendTimes(long maxLagMs) {
        this.maxLagMs = maxLagMs;
    }

    void note(long endOffset, long nowMs) {
        Mark last = marks.peekLast();
        if (last == null || nowMs - last.timeMs > maxLagMs / MARKS_PER_LAG) {
            expire(nowMs);
            last = new Mark(nowMs);
            marks.add(last);
        }
        last.endOffset = endOffset;
    }

    /** A follower that has not confirmed this offset lags too far. */
    long overdueOffset(long nowMs) {
        expire(nowMs);
        return overdueOffset;
    }

    private void expire(long nowMs) {
        while (!marks.isEmpty() && nowMs - marks.element().timeMs > maxLagMs) {
            overdueOffset = marks.remove().endOffset;
        }
    }
}
