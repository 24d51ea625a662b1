package io.millrace.runtime;

import java.util.Comparator;
import java.util.PriorityQueue;

/** A loop whose clock the test moves. Tasks run on the test's thread, in the order of their times. */
public final class ManualLoop implements Loop {
    private record Task(long dueMs, long order, Runnable action) {}

    private final PriorityQueue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::dueMs).thenComparingLong(Task::order));
    private final TimerWheel wheel;
    private long nowMs;
    private long scheduledCount;
    private int runCount;

    public ManualLoop(long startMs) {
        nowMs = startMs;
        wheel = new TimerWheel(this);
    }

    @Override
    public long nowMs() {
        return nowMs;
    }

    @Override
    public boolean inLoop() {
        return true;
    }

    @Override
    public TimerWheel timerWheel() {
        return wheel;
    }

    @Override
    public void execute(Runnable task) {
        schedule(0, task);
    }

    @Override
    public Timer schedule(long delayMs, Runnable action) {
        var task = new Task(nowMs + delayMs, scheduledCount++, action);
        tasks.add(task);
        return () -> tasks.remove(task);
    }

    /** Moves the clock, and runs each task at its time. */
    public void advance(long ms) {
        long endMs = nowMs + ms;
        while (!tasks.isEmpty() && tasks.element().dueMs() <= endMs) {
            Task task = tasks.remove();
            nowMs = Math.max(nowMs, task.dueMs());
            runCount++;
            task.action().run();
        }
        nowMs = endMs;
    }

    /** Moves the clock and runs nothing, as in a long pause of the JVM. */
    public void stall(long ms) {
        nowMs += ms;
    }

    public int pendingCount() {
        return tasks.size();
    }

    public long scheduledCount() {
        return scheduledCount;
    }

    public int runCount() {
        return runCount;
    }
}
