package io.millrace.replication;

import java.util.LinkedHashSet;
import java.util.Set;

/** Those who wait for a {@link ReadableReplica} to change. Each is woken once. */
final class ReplicaWatchers {
    private Set<Runnable> waiting = new LinkedHashSet<>();

    void add(Runnable watcher) {
        waiting.add(watcher);
    }

    boolean isEmpty() {
        return waiting.isEmpty();
    }

    void remove(Runnable watcher) {
        waiting.remove(watcher);
    }

    void wake() {
        if (!waiting.isEmpty()) {
            Set<Runnable> woken = waiting;
            waiting = new LinkedHashSet<>();
            woken.forEach(Runnable::run);
        }
    }
}
