package io.millrace.runtime;

import java.util.concurrent.Executor;

/** One thread that runs tasks in order, with a monotonic clock. Whatever a loop owns is touched only by its tasks. */
public interface Loop extends Executor {
    long nowMs();

    Timer schedule(long delayMs, Runnable task);

    /** A scheduled task. */
    interface Timer {
        void cancel();
    }
}
