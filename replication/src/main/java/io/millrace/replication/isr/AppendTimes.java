package io.millrace.replication.isr;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/** Remembers roughly when the log reached which offset, so that a follower's lag runs from its oldest missing append. */
final class AppendTimes {
    /** Bounds the marks that are kept. An append may count as overdue by this fraction of the lag too soon. */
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

    /** A follower that has not confirmed this offset lags by more than {@code replica.lag.time.max.ms}. */
    long overdueOffset(long nowMs) {
        expire(nowMs);
        return overdueOffset;
    }

    /** How long until a follower that stays at this offset lags too far; the largest long if it has everything. */
    long msUntilOverdue(long confirmedOffset, long nowMs) {
        if (confirmedOffset < overdueOffset) {
            return 0;
        }
        long delayMs = Long.MAX_VALUE;
        // Newest first, since a healthy follower lacks only the last mark.
        for (Iterator<Mark> newestFirst = marks.descendingIterator(); newestFirst.hasNext(); ) {
            Mark mark = newestFirst.next();
            if (mark.endOffset <= confirmedOffset) {
                break;
            }
            delayMs = Math.max(0, Math.min(maxLagMs, Long.MAX_VALUE - 1) - (nowMs - mark.timeMs) + 1);
        }
        return delayMs;
    }

    private void expire(long nowMs) {
        while (!marks.isEmpty() && nowMs - marks.element().timeMs > maxLagMs) {
            overdueOffset = marks.remove().endOffset;
        }
    }
}
