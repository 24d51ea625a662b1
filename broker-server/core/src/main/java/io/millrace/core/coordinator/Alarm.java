package io.millrace.core.coordinator;

import io.millrace.runtime.Loop;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A timer that ends with its journal. Putting it off is cheap: the loop's timer moves only when it fires too early. */
public final class Alarm {
    private final Loop loop;
    private final Set<Alarm> armed;
    private final Runnable task;
    private Loop.@Nullable Timer timer;
    private long timerDueMs;
    private long dueMs;

    Alarm(Loop loop, Set<Alarm> armed, Runnable task) {
        this.loop = loop;
        this.armed = armed;
        this.task = task;
    }

    /** Replaces the time that was set before. */
    public void set(long delayMs) {
        // Some settings stand for "never" with the largest long.
        long boundedMs = Math.max(0, Math.min(delayMs, Integer.MAX_VALUE * 1000L));
        dueMs = loop.nowMs() + boundedMs;
        if (timer == null || dueMs < timerDueMs) {
            clear();
            timerDueMs = dueMs;
            timer = loop.schedule(boundedMs, this::fire);
            armed.add(this);
        }
    }

    public boolean isSet() {
        return timer != null;
    }

    public void clear() {
        if (timer != null) {
            timer.cancel();
            timer = null;
            armed.remove(this);
        }
    }

    private void fire() {
        timer = null;
        armed.remove(this);
        long leftMs = dueMs - loop.nowMs();
        if (leftMs > 0) {
            set(leftMs);
        } else {
            task.run();
        }
    }
}
