package io.millrace.replication;

import io.millrace.runtime.Loop;
import java.util.LinkedHashSet;
import java.util.Set;

/** One timer for all of a shard's partitions that await something. It stands still when none does. */
final class Ticker {
    private static final long TICK_MS = 50;

    /** Something that waits for time to pass. */
    interface Waiter {
        /** Returns whether it still waits. */
        boolean onTick(long nowMs);
    }

    private final Loop loop;
    private Set<Waiter> waiters = new LinkedHashSet<>();

    Ticker(Loop loop) {
        this.loop = loop;
    }

    void add(Waiter waiter) {
        if (waiters.add(waiter) && waiters.size() == 1) {
            loop.schedule(TICK_MS, this::tick);
        }
    }

    private void tick() {
        Set<Waiter> due = waiters;
        waiters = new LinkedHashSet<>();
        long nowMs = loop.nowMs();
        for (Waiter waiter : due) {
            if (waiter.onTick(nowMs)) {
                add(waiter);
            }
        }
    }
}
