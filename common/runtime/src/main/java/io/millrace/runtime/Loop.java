package io.millrace.runtime;

import java.util.concurrent.Executor;

/** One thread that runs tasks in order, with a monotonic clock. Whatever a loop owns is touched only by its tasks. */
public interface Loop extends Executor {
    long nowMs();

    /** Whether the caller is on this loop's thread. */
    boolean inLoop();

    /** For a deadline that is usually moved or cancelled, use a {@link DeadlineTimer}. */
    Timer schedule(long delayMs, Runnable task);

    /** The one wheel of this loop's thread, for {@link DeadlineTimer}. Call it only on the loop. */
    TimerWheel timerWheel();

    /** A scheduled task. */
    interface Timer {
        void cancel();
    }
}
