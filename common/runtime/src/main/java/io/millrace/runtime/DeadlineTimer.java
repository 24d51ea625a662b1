package io.millrace.runtime;

import io.millrace.common.Invariants;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs an action on a loop at a deadline that can be moved. It costs nothing while it is not set. Postponing it only
 * stores the new deadline, so a session or idle timeout may be set again for each request. It never expires early, and
 * up to one tick of the loop's {@link TimerWheel} late. Create it on any thread, and use it only on its loop.
 */
public final class DeadlineTimer {
    /** Settings use the largest long for "never", which would overflow a deadline. This is 68 years. */
    private static final long MAX_DELAY_MS = Integer.MAX_VALUE * 1000L;

    private static final long MAX_CHECK_INTERVAL_MS = 3_600_000;

    private final Loop loop;
    private final @Nullable Set<DeadlineTimer> group;
    private final Runnable action;
    private Loop.@Nullable Timer scheduled;

    /** Invariant while the timer is set: scheduledMs <= deadlineMs. */
    private long scheduledMs;

    private long deadlineMs;
    private boolean isClosed;

    public DeadlineTimer(Loop loop, Runnable action) {
        this(loop, null, action);
    }

    /** The timer is in {@code group} while it is set, so that the owner of many timers can cancel them all. */
    public DeadlineTimer(Loop loop, @Nullable Set<DeadlineTimer> group, Runnable action) {
        this.loop = loop;
        this.group = group;
        this.action = action;
    }

    /** Replaces the deadline. */
    public void set(long delayMs) {
        long nowMs = loop.nowMs();
        moveTo(nowMs + Math.max(0, Math.min(delayMs, MAX_DELAY_MS)), nowMs);
    }

    /**
     * For an action that checks what is due: keeps an earlier deadline, and ignores the largest long. A delay of over an
     * hour is cut to that, since it may come from a wall clock that is corrected meanwhile.
     */
    public void checkWithin(long delayMs) {
        if (delayMs != Long.MAX_VALUE) {
            long nowMs = loop.nowMs();
            long wantedMs = nowMs + Math.max(0, Math.min(delayMs, MAX_CHECK_INTERVAL_MS));
            if (scheduled == null || wantedMs < deadlineMs) {
                moveTo(wantedMs, nowMs);
            }
        }
    }

    public boolean isSet() {
        return scheduled != null;
    }

    public void cancel() {
        if (scheduled != null) {
            Invariants.check(loop.inLoop(), "A timer is cancelled off its loop");
            scheduled.cancel();
            unset();
        }
    }

    /** Cancels the timer, and ignores later attempts to set it. */
    public void close() {
        isClosed = true;
        cancel();
    }

    private void moveTo(long newDeadlineMs, long nowMs) {
        deadlineMs = newDeadlineMs;
        if (!isClosed && (scheduled == null || deadlineMs < scheduledMs)) {
            Invariants.check(loop.inLoop(), "A timer is set off its loop");
            cancel();
            scheduledMs = deadlineMs;
            scheduled = loop.timerWheel().schedule(nowMs, deadlineMs - nowMs, this::expire);
            if (group != null) {
                group.add(this);
            }
        }
    }

    private void expire() {
        unset();
        long nowMs = loop.nowMs();
        if (nowMs < deadlineMs) {
            moveTo(deadlineMs, nowMs);
        } else {
            action.run();
        }
    }

    private void unset() {
        scheduled = null;
        if (group != null) {
            group.remove(this);
        }
    }
}
