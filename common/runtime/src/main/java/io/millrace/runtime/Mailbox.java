package io.millrace.runtime;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jctools.queues.atomic.MpscUnboundedAtomicArrayQueue;

/**
 * Carries items from any thread to a loop without a lock, and delivers those that have gathered as one list. The loop
 * gets an item before it runs any task that the sender gives it afterwards. Senders must bound how many items wait.
 */
public final class Mailbox<T> {
    private static final int CHUNK_ITEMS = 1024;

    private final Executor loop;
    private final Consumer<List<T>> receiver;
    private final Queue<T> queue = new MpscUnboundedAtomicArrayQueue<>(CHUNK_ITEMS);
    private final AtomicLong drainsStarted = new AtomicLong();

    /**
     * While this equals {@code drainsStarted}, a drain that has not started is in the loop's queue. A "scheduled" flag
     * would not do: it is set before the drain is queued, so a second sender's later task could overtake its item.
     */
    private volatile long drainQueuedAt = -1;

    public Mailbox(Executor loop, Consumer<List<T>> receiver) {
        this.loop = loop;
        this.receiver = receiver;
    }

    public void add(T item) {
        queue.add(item);
        wake();
    }

    /**
     * Like {@link #add}, but wakes the loop only after the sender's present task, so that all that task's items cross
     * together. The item's place among other items is fixed now, and its place among the sender's tasks only then.
     */
    public void addFrom(Executor sender, T item) {
        queue.add(item);
        sender.execute(() -> {
            if (!queue.isEmpty()) {
                wake();
            }
        });
    }

    private void wake() {
        long started = drainsStarted.get();
        if (drainQueuedAt != started) {
            loop.execute(this::drain);
            drainQueuedAt = started;
        }
    }

    /** Takes only what is there at its start, so that fast senders cannot hold the loop. */
    private void drain() {
        drainsStarted.incrementAndGet();
        int count = queue.size();
        if (count > 0) {
            var items = new ArrayList<T>(count);
            while (items.size() < count) {
                items.add(requireNonNull(queue.poll()));
            }
            receiver.accept(items);
        }
    }
}
