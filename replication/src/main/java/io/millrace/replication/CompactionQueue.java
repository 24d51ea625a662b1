package io.millrace.replication;

import java.util.ArrayDeque;
import java.util.Queue;

/** Lets a broker's replicas compact one at a time, so that only one offset map is in memory. Thread-safe. */
final class CompactionQueue {
    /** The first entry is compacting. A replica is in the queue once at most. */
    private final Queue<Runnable> queue = new ArrayDeque<>();

    /** The action must not block, and must lead to one {@link #release}. */
    synchronized void acquire(Runnable onTurn) {
        queue.add(onTurn);
        if (queue.size() == 1) {
            onTurn.run();
        }
    }

    synchronized void release() {
        queue.remove();
        if (!queue.isEmpty()) {
            queue.element().run();
        }
    }
}
