package io.millrace.replication;

import io.millrace.runtime.Loop;
import org.jspecify.annotations.Nullable;

/** Runs an action on a loop by the earliest time that was asked for. It costs nothing while it is not set. */
final class LazyTimer {
    /** Longer waits are cut short, since they were worked out from a wall clock that may be put right meanwhile. */
    private static final long MAX_DELAY_MS = 3_600_000;

    private final Loop loop;
    private final Runnable action;
    private Loop.@Nullable Timer timer;
    private long dueMs;

    LazyTimer(Loop loop, Runnable action) {
        this.loop = loop;
        this.action = action;
    }

    /** The largest long stands for never. */
    void ringWithin(long delayMs) {
        long cappedMs = Math.min(delayMs, MAX_DELAY_MS);
        long wantedMs = loop.nowMs() + cappedMs;
        if (delayMs != Long.MAX_VALUE && (timer == null || wantedMs < dueMs)) {
            cancel();
            dueMs = wantedMs;
            timer = loop.schedule(cappedMs, () -> {
                timer = null;
                action.run();
            });
        }
    }

    void cancel() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }
}
