package io.millrace.core.coordinator;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What waits for a coordinator's writes to commit. Each waits only for the last write of its own group or id. */
final class UncommittedWrites {
    /** Stands for the log as it was loaded, which everyone depends on. */
    private static final String ALL_KEYS = "";

    private static final class Write {
        final String owner;
        final long endOffset;
        final long writtenMs;
        final List<Waiter> waiters = new ArrayList<>(1);
        boolean overdue;

        Write(String owner, long endOffset, long writtenMs) {
            this.owner = owner;
            this.endOffset = endOffset;
            this.writtenMs = writtenMs;
        }
    }

    /** Without {@code onOverdue}, it waits for as long as it takes. */
    private record Waiter(Runnable onCommit, @Nullable Runnable onOverdue) {}

    private final Deque<Write> writes = new ArrayDeque<>();
    private final Map<String, Write> lastWrites = new HashMap<>();

    int size() {
        return writes.size();
    }

    void addLoaded(long endOffset, long nowMs) {
        add(ALL_KEYS, endOffset, nowMs);
    }

    void add(String owner, long endOffset, long nowMs) {
        var write = new Write(owner, endOffset, nowMs);
        writes.add(write);
        lastWrites.put(owner, write);
    }

    boolean hasWriteAfter(String owner, long offset) {
        Write last = lastWrites.get(owner);
        return last != null && last.endOffset > offset;
    }

    void await(String owner, Runnable onCommit, @Nullable Runnable onOverdue) {
        Write write = lastWrites.getOrDefault(owner, lastWrites.get(ALL_KEYS));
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
            Write write = writes.remove();
            lastWrites.remove(write.owner, write);
            write.waiters.forEach(waiter -> waiter.onCommit.run());
        }
    }

    /** Gives up on the writes that were made at or before this time. They may yet commit. */
    void expireUpTo(long writtenMs) {
        var expired = new ArrayList<Runnable>();
        for (Write write : writes) {
            if (write.writtenMs > writtenMs) {
                break;
            }
            write.overdue = true;
            write.waiters.removeIf(waiter -> waiter.onOverdue != null && expired.add(waiter.onOverdue));
        }
        expired.forEach(Runnable::run);
    }
}
