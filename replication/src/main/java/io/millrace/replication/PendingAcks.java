package io.millrace.replication;

import io.millrace.common.Outcome;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Requests that wait for an offset to be reached, as in Kafka's produce purgatory. Their connections bound how many
 * there are.
 */
final class PendingAcks<T> {
    private record Waiting<T>(long endOffset, long order, long deadlineMs, T result, Consumer<Outcome<T>> reply) {}

    private static final Comparator<Waiting<?>> OLDEST_FIRST =
            Comparator.<Waiting<?>>comparingLong(Waiting::endOffset).thenComparingLong(Waiting::order);

    // Not a plain queue, because a duplicate waits for the offset of its original.
    private final PriorityQueue<Waiting<T>> writes = new PriorityQueue<>(1, OLDEST_FIRST);
    private long added;

    /** Invariant: no request has an earlier deadline. An acknowledgement leaves it too low, which saves a scan. */
    private long earliestDeadlineMs = Long.MAX_VALUE;

    boolean isEmpty() {
        return writes.isEmpty();
    }

    void add(long endOffset, long deadlineMs, T result, Consumer<Outcome<T>> reply) {
        earliestDeadlineMs = writes.isEmpty() ? deadlineMs : Math.min(earliestDeadlineMs, deadlineMs);
        writes.add(new Waiting<>(endOffset, added++, deadlineMs, result, reply));
    }

    void acknowledgeUpTo(long offset) {
        while (!writes.isEmpty() && writes.element().endOffset <= offset) {
            Waiting<T> write = writes.remove();
            write.reply.accept(Outcome.ok(write.result));
        }
    }

    /** No request times out sooner than this. The largest long if none waits. */
    long msUntilTimeout(long nowMs) {
        return writes.isEmpty() ? Long.MAX_VALUE : Math.max(0, earliestDeadlineMs - nowMs);
    }

    /** Fails the requests whose deadline is at or before the given time. */
    void fail(long dueMs, Supplier<Outcome<T>> refusal) {
        if (writes.isEmpty() || dueMs < earliestDeadlineMs) {
            return;
        }
        List<Waiting<T>> due = writes.stream()
                .filter(write -> write.deadlineMs <= dueMs)
                .sorted(OLDEST_FIRST)
                .toList();
        writes.removeIf(write -> write.deadlineMs <= dueMs);
        earliestDeadlineMs =
                writes.stream().mapToLong(Waiting::deadlineMs).min().orElse(Long.MAX_VALUE);
        due.forEach(write -> write.reply.accept(refusal.get()));
    }
}
