package io.millrace.system.simulation;

import io.millrace.runtime.Loop;
import io.millrace.runtime.TimerWheel;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/** A simulated process. It is the {@link Loop} of all its threads, which therefore pause and die together. */
final class SimProcess implements Loop {
    final int host;
    private final Timeline time;
    private final Queue<Runnable> held = new ArrayDeque<>();
    private boolean alive = true;
    private TimerWheel wheel;
    private boolean paused;
    private long clockLeadMs;
    private int ioDelayMs;
    private Runnable afterEachTask = () -> {};

    SimProcess(int host, Timeline time) {
        this.host = host;
        this.time = time;
    }

    @Override
    public long nowMs() {
        return time.nowMs() + clockLeadMs;
    }

    /** The whole simulation runs on one thread. */
    @Override
    public boolean inLoop() {
        return true;
    }

    @Override
    public TimerWheel timerWheel() {
        if (wheel == null) {
            wheel = new TimerWheel(this);
        }
        return wheel;
    }

    @Override
    public void execute(Runnable task) {
        schedule(0, task);
    }

    @Override
    public Timer schedule(long delayMs, Runnable task) {
        var cancelled = new AtomicBoolean();
        time.after(
                delayMs,
                () -> run(() -> {
                    if (!cancelled.get()) {
                        task.run();
                    }
                }));
        return () -> cancelled.set(true);
    }

    /** Tasks on this pool take a random time, and overtake each other. */
    Executor ioPool() {
        return job -> schedule(time.jitterMs() + time.random.nextInt(ioDelayMs + 1), job);
    }

    void slowDisk(int maxDelayMs) {
        ioDelayMs = maxDelayMs;
    }

    /** Even the monotonic clock may jump, as when a virtual machine is migrated. */
    void advanceClock(long ms) {
        clockLeadMs += ms;
    }

    void afterEachTask(Runnable check) {
        afterEachTask = check;
    }

    boolean isAlive() {
        return alive;
    }

    void kill() {
        alive = false;
        held.clear();
    }

    void pause() {
        paused = true;
    }

    void resume() {
        paused = false;
        while (!held.isEmpty()) {
            run(held.remove());
        }
    }

    private void run(Runnable task) {
        if (alive && paused) {
            held.add(task);
        } else if (alive) {
            task.run();
            afterEachTask.run();
        }
    }
}
