package io.millrace.runtime;

/** A task that runs once on its loop, however often it is requested before then. Use it only on that loop. */
public final class CoalescedTask {
    private final Loop loop;
    private final Runnable run;
    private boolean isScheduled;

    /** The task may request itself again. */
    public CoalescedTask(Loop loop, Runnable task) {
        this.loop = loop;
        this.run = () -> {
            isScheduled = false;
            task.run();
        };
    }

    /** Runs the task after those that the loop has queued already. */
    public void request() {
        if (!isScheduled) {
            isScheduled = true;
            loop.execute(run);
        }
    }

    /** An earlier request that is still waiting keeps its own time. */
    public void requestAfter(long delayMs) {
        if (!isScheduled) {
            isScheduled = true;
            loop.schedule(delayMs, run);
        }
    }
}
