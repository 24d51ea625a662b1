package io.millrace.runtime;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.TimeUnit;
import org.agrona.DeadlineTimerWheel;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Holds the {@link DeadlineTimer}s of one loop, so that they share one scheduled task. That task is set for the
 * earliest deadline: an empty wheel does not tick. Use it only on its loop.
 *
 * <p>Agrona's wheel searches a spoke for a free slot, and grows every spoke to the size of the fullest. So it gets one
 * entry for each tick that has timers, however many, and no deadline beyond {@link #MAX_DELAY_MS}. The timers of a tick
 * expire in the order in which they were added.
 */
public final class TimerWheel {
    /** A timer expires less than one tick late. */
    static final long TICK_MS = 8;

    /** A shorter delay would be distorted by the tick, so it gets a scheduled task of its own. */
    static final long MIN_DELAY_MS = 50;

    /** So does a longer one. That bounds the wheel at about 8,000 entries, whatever timeouts clients choose. */
    static final long MAX_DELAY_MS = 60_000;

    private static final int SPOKES = 1024;
    private static final long NEVER = Long.MAX_VALUE;

    private final Loop loop;
    private final DeadlineTimerWheel wheel;
    private final Long2ObjectHashMap<Tick> ticksByDeadline = new Long2ObjectHashMap<>();
    private Loop.@Nullable Timer wakeUp;

    /** Invariant: no tick has an earlier deadline. */
    private long wakeUpMs = NEVER;

    private long earliestMs;

    public TimerWheel(Loop loop) {
        this.loop = loop;
        long startMs = Math.floorDiv(loop.nowMs(), TICK_MS) * TICK_MS;
        this.wheel = new DeadlineTimerWheel(TimeUnit.MILLISECONDS, startMs, TICK_MS, SPOKES, 1);
    }

    Loop.Timer schedule(long nowMs, long delayMs, Runnable task) {
        if (delayMs < MIN_DELAY_MS || delayMs > MAX_DELAY_MS) {
            return loop.schedule(delayMs, task);
        }
        long deadlineMs = Math.floorDiv(nowMs + delayMs + TICK_MS - 1, TICK_MS) * TICK_MS;
        Tick tick = ticksByDeadline.get(deadlineMs);
        if (tick == null) {
            tick = new Tick(deadlineMs, wheel.scheduleTimer(deadlineMs));
            ticksByDeadline.put(deadlineMs, tick);
            wakeUpBy(deadlineMs);
        }
        return tick.add(task);
    }

    private void wakeUpBy(long deadlineMs) {
        if (deadlineMs < wakeUpMs) {
            if (wakeUp != null) {
                wakeUp.cancel();
            }
            wakeUpMs = deadlineMs;
            wakeUp = loop.schedule(Math.max(0, deadlineMs - loop.nowMs()), this::expire);
        }
    }

    private void expire() {
        long nowMs = loop.nowMs();
        try {
            for (long deadlineMs = earliestDeadline(); deadlineMs <= nowMs; deadlineMs = earliestDeadline()) {
                wheel.currentTickTime(deadlineMs);
                wheel.poll(deadlineMs, (unit, time, timerId) -> true, Integer.MAX_VALUE);
                requireNonNull(ticksByDeadline.remove(deadlineMs)).runAll();
            }
        } finally {
            // Also after a task has thrown, since the node's shutdown needs timers.
            wakeUp = null;
            wakeUpMs = NEVER;
            wakeUpBy(earliestDeadline());
        }
    }

    private long earliestDeadline() {
        earliestMs = NEVER;
        if (wheel.timerCount() > 0) {
            wheel.forEach((deadlineMs, timerId) -> earliestMs = Math.min(earliestMs, deadlineMs));
        }
        return earliestMs;
    }

    /** The tasks with one deadline, as a doubly linked list, so that cancelling one takes constant time. */
    private final class Tick {
        private final long deadlineMs;
        private final long timerId;
        private @Nullable Entry first;
        private @Nullable Entry last;
        private boolean hasExpired;

        Tick(long deadlineMs, long timerId) {
            this.deadlineMs = deadlineMs;
            this.timerId = timerId;
        }

        Entry add(Runnable task) {
            var entry = new Entry(task);
            entry.previous = last;
            if (last == null) {
                first = entry;
            } else {
                last.next = entry;
            }
            last = entry;
            return entry;
        }

        void runAll() {
            hasExpired = true;
            for (Entry entry = first; entry != null; entry = first) {
                entry.cancel();
                entry.task.run();
            }
        }

        private final class Entry implements Loop.Timer {
            private final Runnable task;
            private @Nullable Entry previous;
            private @Nullable Entry next;

            Entry(Runnable task) {
                this.task = task;
            }

            /** Leaves the wake-up in place: long polls are cancelled by the thousand, and the next one can use it. */
            @Override
            public void cancel() {
                if (previous == null && first != this) {
                    return;
                }
                if (previous == null) {
                    first = next;
                } else {
                    previous.next = next;
                }
                if (next == null) {
                    last = previous;
                } else {
                    next.previous = previous;
                }
                previous = null;
                next = null;
                if (first == null && !hasExpired) {
                    wheel.cancelTimer(timerId);
                    ticksByDeadline.remove(deadlineMs);
                }
            }
        }
    }
}
