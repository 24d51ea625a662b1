package io.millrace.replication;

import java.util.ArrayDeque;
import java.util.Queue;

/** Lets a broker's replicas compact one at a time, so that the memory for keys is needed once. Thread-safe. */
final class CompactionTurns {
    /** The head has the turn. A replica waits here once at most. */
    private final Queue<Runnable> queue = new ArrayDeque<>();

    /** The action must not block, and must lead to one {@link #pass}. */
    synchronized void join(Runnable onTurn) {
        queue.add(onTurn);
        if (queue.size() == 1) {
            onTurn.run();
        }
    }

    synchronized void pass() {
        queue.remove();
        if (!queue.isEmpty()) {
            queue.element().run();
        }
    }
}
