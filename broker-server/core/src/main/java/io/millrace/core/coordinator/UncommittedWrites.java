package io.millrace.core.coordinator;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The responses and tasks that wait for a coordinator's writes to commit. Each waits only for the last write of its
 * owner, which is a group id or a transactional id.
 */
final class UncommittedWrites {
    /** The owner of the records that were loaded, on which every other owner depends. */
    private static final String ALL_KEYS = "";

    private static final class PendingCommit {
        final String owner;
        final long endOffset;
        final long writtenMs;
        final List<Waiter> waiters = new ArrayList<>(1);
        boolean overdue;

        PendingCommit(String owner, long endOffset, long writtenMs) {
            this.owner = owner;
            this.endOffset = endOffset;
            this.writtenMs = writtenMs;
        }
    }

    /** A waiter without {@code onOverdue} never times out. */
    private record Waiter(Runnable onCommit, @Nullable Runnable onOverdue) {}

    private final Deque<PendingCommit> writes = new ArrayDeque<>();
    private final Map<String, PendingCommit> lastWrites = new HashMap<>();

    int size() {
        return writes.size();
    }

    void addLoaded(long endOffset, long nowMs) {
        add(ALL_KEYS, endOffset, nowMs);
    }

    void add(String owner, long endOffset, long nowMs) {
        var write = new PendingCommit(owner, endOffset, nowMs);
        writes.add(write);
        lastWrites.put(owner, write);
    }

    boolean hasWriteAfter(String owner, long offset) {
        PendingCommit last = lastWrites.get(owner);
        return last != null && last.endOffset > offset;
    }

    void await(String owner, Runnable onCommit, @Nullable Runnable onOverdue) {
        PendingCommit write = lastWrites.getOrDefault(owner, lastWrites.get(ALL_KEYS));
        if (write == null) {
            onCommit.run();
        } else if (write.overdue && onOverdue != null) {
            onOverdue.run();
        } else {
            write.waiters.add(new Waiter(onCommit, onOverdue));
        }
    }

    void commitUpTo(long offset) {
        while (!writes.isEmpty() && writes.element().endOffset <= offset) {
            PendingCommit write = writes.remove();
            lastWrites.remove(write.owner, write);
            write.waiters.forEach(waiter -> waiter.onCommit.run());
        }
    }

    /** Times out the waiters of the writes that were made at or before this time. Those writes may still commit. */
    void expireUpTo(long writtenMs) {
        var expired = new ArrayList<Runnable>();
        for (PendingCommit write : writes) {
            if (write.writtenMs > writtenMs) {
                break;
            }
            write.overdue = true;
            write.waiters.removeIf(waiter -> waiter.onOverdue != null && expired.add(waiter.onOverdue));
        }
        expired.forEach(Runnable::run);
    }
}
