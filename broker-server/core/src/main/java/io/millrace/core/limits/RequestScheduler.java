package io.millrace.core.limits;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.runtime.Loop;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Keeps work whose cost a caller chooses from holding a shard. Such work runs on the shard while that has time for it:
 * up to {@value #MAX_CREDIT_MS} ms at a stretch, and four fifths of its time in all. The rest waits, or goes to the I/O
 * pool. Thread-safe.
 */
public final class RequestScheduler {
    private static final long MAX_CREDIT_MS = 80;

    /** What a shard may spend on such work for each millisecond that it spends otherwise. */
    private static final int CREDIT_PER_MS = 4;

    /** Waiting tasks run for so long before the shard serves its sockets again. */
    private static final int DRAIN_MS = 5;

    /** Work that can be started again from its beginning. */
    public interface Work<T> {
        /** Calls {@code checkpoint}, which may throw to stop it, often and only before it has changed anything. */
        T run(Runnable checkpoint);
    }

    private final LongSupplier clockMs;
    private final Executor pool;
    private final ThreadLocal<Credit> credits = ThreadLocal.withInitial(Credit::new);

    /** The last piece of work of each caller that has some on the pool. */
    private final Map<Object, CompletableFuture<?>> offloaded = new ConcurrentHashMap<>();

    /** At most {@code poolThreads} of the pool's threads are used at once, which leaves the others to the logs. */
    public RequestScheduler(LongSupplier clockMs, Executor io, int poolThreads) {
        this.clockMs = clockMs;
        var limit = new ConcurrencyLimit(poolThreads);
        this.pool = task -> limit.submit(() -> CompletableFuture.runAsync(task, io));
    }

    /**
     * Runs the work now, or on the pool if it outlasts the shard's time. One caller's work runs in order and one piece at
     * a time, so that callers take turns on the pool.
     */
    public <T> CompletableFuture<T> run(Object caller, Work<T> work) {
        if (!isBusyFor(caller)) {
            Credit credit = requireNonNull(credits.get());
            credit.begin();
            try {
                credit.check();
                return completedFuture(work.run(credit::check));
            } catch (OutOfTime e) {
                // It starts again below.
            } catch (RuntimeException e) {
                return CompletableFuture.failedFuture(e);
            } finally {
                credit.end();
            }
        }
        return offload(caller, work);
    }

    /** Runs the work on the pool, after this caller's earlier work. Cancelling lets go of it at once, if it has not begun. */
    public <T> CompletableFuture<T> offload(Object caller, Work<T> work) {
        var turn = new CompletableFuture<Runnable>();
        CompletableFuture<T> result = turn.thenApply(work::run);
        result.whenComplete((value, failure) -> turn.cancel(false));
        CompletableFuture<?> done = offloaded
                .getOrDefault(caller, completedFuture(caller))
                .thenRunAsync(() -> turn.complete(() -> {}), pool);
        offloaded.put(caller, done);
        done.thenRun(() -> offloaded.remove(caller, done));
        return result;
    }

    /** Whether some of this caller's work is on the pool, so that more of it must go through {@link #run} to keep its order. */
    public boolean isBusyFor(Object caller) {
        return offloaded.containsKey(caller);
    }

    /** For work that cannot leave its shard. Call it on that loop; the task runs now, or in its turn once there is time. */
    public void whenShardHasTime(Loop loop, Runnable task) {
        Credit credit = requireNonNull(credits.get());
        if (credit.waiting.isEmpty() && credit.leftMs() > 0) {
            credit.spendOn(task);
            return;
        }
        credit.waiting.add(task);
        if (credit.waiting.size() == 1) {
            drainLater(loop, credit);
        }
    }

    /** For work that can neither wait nor be stopped. Gives nothing, and runs nothing, if the shard has no time. */
    public <T> Optional<T> ifShardHasTime(Supplier<T> work) {
        Credit credit = requireNonNull(credits.get());
        credit.begin();
        try {
            return credit.leftMs() > 0 ? Optional.of(work.get()) : Optional.empty();
        } finally {
            credit.end();
        }
    }

    private void drainLater(Loop loop, Credit credit) {
        loop.schedule(1 + Math.max(0, -credit.leftMs()) / CREDIT_PER_MS, () -> {
            long endMs = clockMs.getAsLong() + DRAIN_MS;
            do {
                // It stays in the queue while it runs, so that a task which it adds starts no second drain.
                credit.spendOn(credit.waiting.element());
                credit.waiting.remove();
            } while (!credit.waiting.isEmpty() && clockMs.getAsLong() < endMs);
            if (!credit.waiting.isEmpty()) {
                drainLater(loop, credit);
            }
        });
    }

    /** One thread's time for such work. */
    private final class Credit {
        /** Requests under way bound it. */
        final Queue<Runnable> waiting = new ArrayDeque<>();

        private long creditMs = MAX_CREDIT_MS;
        private long sinceMs = clockMs.getAsLong();
        private int depth;

        long leftMs() {
            long passedMs = clockMs.getAsLong() - sinceMs;
            return depth > 0
                    ? Math.max(-MAX_CREDIT_MS, creditMs - passedMs)
                    : Math.min(MAX_CREDIT_MS, creditMs + CREDIT_PER_MS * passedMs);
        }

        void check() {
            if (leftMs() <= 0) {
                throw new OutOfTime();
            }
        }

        void spendOn(Runnable task) {
            begin();
            try {
                task.run();
            } finally {
                end();
            }
        }

        void begin() {
            settle();
            depth++;
        }

        void end() {
            settle();
            depth--;
        }

        private void settle() {
            creditMs = leftMs();
            sinceMs = clockMs.getAsLong();
        }
    }

    private static final class OutOfTime extends RuntimeException {
        OutOfTime() {
            super(null, null, false, false);
        }
    }
}
