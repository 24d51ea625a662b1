package io.millrace.core.share;

import java.util.function.BooleanSupplier;

/** Consecutive unfinished offsets in the same state. Only {@link UnfinishedRanges} changes its offsets, state and deadline. */
final class RecordRange {
    enum State {
        /** The next fetch looks at it. It may then turn out to be in any of the next three. */
        AVAILABLE,
        ACQUIRED,
        /** For a back-off or a delay. */
        WAITING,
        /** Behind an earlier record of its key. */
        BLOCKED,
        /** Its dead letters are yet to be written. */
        DEAD_LETTER,
        FINISHED
    }

    long first;
    long last;
    State state = State.AVAILABLE;

    /** On the loop's clock: when its lock expires, or its back-off or delay ends, or its dead letters are next tried. */
    long deadlineMs = Long.MIN_VALUE;

    /** Includes the current delivery. */
    int deliveryCount;

    /** When its back-off ends on the wall clock, for the next leader; or 0. */
    long retryAtMs;

    /** Set while it is acquired. */
    String holder = "";

    /** While it is acquired: whether the fetch that acquired it has been answered. */
    BooleanSupplier isSent = () -> true;

    /** For a dead letter: otherwise it reached the delivery limit. */
    boolean wasRejected;

    /** Whether {@link KeyOrder} knows it: as the one record of its key that may be delivered, or as blocked. */
    boolean hasKey;

    long keyHash;

    /** For delayed records that fall due in order of offset, the latest time on the wall clock at which one does; or 0. */
    long latestDueMs;

    RecordRange(long first, long last) {
        this.first = first;
        this.last = last;
    }

    long size() {
        return last - first + 1;
    }

    /** Whether nothing is known of its records. */
    boolean isUnexamined() {
        return state == State.AVAILABLE && deliveryCount == 0 && !hasKey && latestDueMs == 0;
    }

    RecordRange copyUpTo(long newLast) {
        var copy = new RecordRange(first, newLast);
        copy.state = state;
        copy.deadlineMs = deadlineMs;
        copy.deliveryCount = deliveryCount;
        copy.retryAtMs = retryAtMs;
        copy.holder = holder;
        copy.isSent = isSent;
        copy.wasRejected = wasRejected;
        copy.hasKey = hasKey;
        copy.keyHash = keyHash;
        copy.latestDueMs = latestDueMs;
        return copy;
    }
}
