package io.millrace.system.simulation;

import io.millrace.runtime.Loop;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Simulated time. Everything in a simulation is an event in this queue, and all randomness comes from one seed. */
final class Timeline {
    private static final class Event implements Comparable<Event> {
        final long timeMs;
        final long order;
        Runnable task;

        Event(long timeMs, long order, Runnable task) {
            this.timeMs = timeMs;
            this.order = order;
            this.task = task;
        }

        @Override
        public int compareTo(Event other) {
            return timeMs != other.timeMs ? Long.compare(timeMs, other.timeMs) : Long.compare(order, other.order);
        }
    }

    private static final int MAX_EVENTS_PER_INSTANT = 1_000_000;

    final Random random;
    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long nowMs;
    private long added;
    private int eventsThisInstant;
    private Throwable failure;

    Timeline(long seed) {
        random = new Random(seed);
    }

    long nowMs() {
        return nowMs;
    }

    Loop.Timer after(long delayMs, Runnable task) {
        var event = new Event(nowMs + delayMs, added++, task);
        events.add(event);
        return () -> event.task = () -> {};
    }

    /** Mostly quick, and now and then slow enough to lose a race. */
    int jitterMs() {
        return random.nextInt(20) == 0 ? random.nextInt(60) : random.nextInt(3);
    }

    /** For failures inside futures, which would swallow an exception. */
    void fail(Throwable cause) {
        failure = failure == null ? cause : failure;
    }

    void require(boolean holds, Supplier<String> otherwise) {
        if (!holds) {
            fail(new AssertionError(otherwise.get()));
        }
    }

    /** Two runs of one history must have the same count, which shows that it is deterministic. */
    long eventCount() {
        return added;
    }

    void runFor(long durationMs) {
        var over = new AtomicBoolean();
        after(durationMs, () -> over.set(true));
        while (!over.get()) {
            step();
        }
    }

    void runUntil(String what, BooleanSupplier condition) {
        runUntil(what, 60_000, condition);
    }

    void runUntil(String what, long timeoutMs, BooleanSupplier condition) {
        long deadlineMs = nowMs + timeoutMs;
        while (!condition.getAsBoolean()) {
            if (nowMs >= deadlineMs) {
                throw new AssertionError(timeoutMs / 1000 + " s have passed without " + what);
            }
            runFor(10);
        }
    }

    private void step() {
        Event event = events.remove();
        eventsThisInstant = event.timeMs == nowMs ? eventsThisInstant + 1 : 0;
        if (eventsThisInstant > MAX_EVENTS_PER_INSTANT) {
            throw new AssertionError("Something spins without waiting, at " + nowMs + " ms");
        }
        nowMs = event.timeMs;
        try {
            event.task.run();
        } catch (RuntimeException crash) {
            if (failure == null) {
                throw crash;
            }
            // The invariant that broke first says more than the crash that it led to.
            failure.addSuppressed(crash);
        }
        if (failure != null) {
            throw new AssertionError("At " + nowMs + " ms: " + failure, failure);
        }
    }
}
