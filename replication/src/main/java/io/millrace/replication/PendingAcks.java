package io.millrace.replication;

import io.millrace.common.Outcome;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Writes that wait for an offset to be reached. Their connections bound how many there are. */
final class PendingAcks<T> {
    private record Waiting<T>(long endOffset, long order, long deadlineMs, T result, Consumer<Outcome<T>> reply) {}

    private static final Comparator<Waiting<?>> OLDEST_FIRST =
            Comparator.<Waiting<?>>comparingLong(Waiting::endOffset).thenComparingLong(Waiting::order);

    // Not a plain queue, because a duplicate waits for the offset of its original.
    private final PriorityQueue<Waiting<T>> writes = new PriorityQueue<>(1, OLDEST_FIRST);
    private long added;

    boolean isEmpty() {
        return writes.isEmpty();
    }

    void add(long endOffset, long deadlineMs, T result, Consumer<Outcome<T>> reply) {
        writes.add(new Waiting<>(endOffset, added++, deadlineMs, result, reply));
    }

    void acknowledgeUpTo(long offset) {
        while (!writes.isEmpty() && writes.element().endOffset <= offset) {
            Waiting<T> write = writes.remove();
            write.reply.accept(Outcome.ok(write.result));
        }
    }

    private boolean hasDue(long dueMs) {
        for (Waiting<T> write : writes) {
            if (write.deadlineMs <= dueMs) {
                return true;
            }
        }
        return false;
    }

    /** Fails the writes whose deadline is at or before the given time. */
    void fail(long dueMs, Supplier<Outcome<T>> refusal) {
        // Thousands of partitions may tick at once, and a time-out is rare.
        if (!hasDue(dueMs)) {
            return;
        }
        List<Waiting<T>> due = writes.stream()
                .filter(write -> write.deadlineMs <= dueMs)
                .sorted(OLDEST_FIRST)
                .toList();
        writes.removeIf(write -> write.deadlineMs <= dueMs);
        due.forEach(write -> write.reply.accept(refusal.get()));
    }
}
