package io.millrace.core.limits;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.MapMaker;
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
 * Keeps expensive requests from monopolizing a shard. Work whose cost a client chooses runs on the shard while the
 * shard has time credit: up to {@value #MAX_CREDIT_MS} ms at a stretch, and four fifths of its time in all. The rest
 * queues, or runs on the I/O pool. Thread-safe.
 */
public final class RequestScheduler {
    private static final long MAX_CREDIT_MS = 80;

    /** The credit that a shard earns for each millisecond that it spends on other things. */
    private static final int CREDIT_PER_MS = 4;

    /** Queued tasks run for this long before the shard serves its sockets again. */
    private static final int DRAIN_MS = 5;

    /** Work that can be started again from its beginning. */
    public interface Work<T> {
        /** Must call {@code checkpoint} often, and only before any side effect: it throws to abandon the work. */
        T run(Runnable checkpoint);
    }

    private final LongSupplier clockMs;
    private final Executor pool;

    /** Not a ThreadLocal, whose value would keep a stopped broker on the heap for as long as the thread lives. */
    private final Map<Thread, Credit> credits = new MapMaker().weakKeys().makeMap();

    /** By caller, the last work that it has on the I/O pool. */
    private final Map<Object, CompletableFuture<?>> offloaded = new ConcurrentHashMap<>();

    /** Uses at most {@code poolThreads} of the I/O pool's threads at once, which leaves the others for flushes. */
    public RequestScheduler(LongSupplier clockMs, Executor io, int poolThreads) {
        this.clockMs = clockMs;
        var limit = new ConcurrencyLimit(poolThreads);
        this.pool = task -> limit.submit(() -> CompletableFuture.runAsync(task, io));
    }

    /**
     * Runs the work now, or restarts it on the I/O pool if it outlasts the shard's credit. One caller's work runs in
     * order and one piece at a time, so that callers take turns on the pool.
     */
    public <T> CompletableFuture<T> run(Object caller, Work<T> work) {
        if (!isBusyFor(caller)) {
            Credit credit = ownCredit();
            credit.begin();
            try {
                credit.check();
                return completedFuture(work.run(credit::check));
            } catch (OutOfTime e) {
                // The work restarts on the pool, below.
            } catch (RuntimeException e) {
                return CompletableFuture.failedFuture(e);
            } finally {
                credit.end();
            }
        }
        return offload(caller, work);
    }

    /**
     * Runs the work on the I/O pool, after this caller's earlier work. Cancelling drops it at once if it has not begun.
     */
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

    /**
     * For work that cannot leave its shard. Call it on that loop. The task runs now, or queues until there is credit.
     */
    public void whenShardHasTime(Loop loop, Runnable task) {
        Credit credit = ownCredit();
        if (credit.waiting.isEmpty() && credit.leftMs() > 0) {
            credit.spendOn(task);
            return;
        }
        credit.waiting.add(task);
        if (credit.waiting.size() == 1) {
            drainLater(loop, credit);
        }
    }

    /** For work that can neither wait nor be restarted. Runs nothing, and gives nothing, if the shard has no credit. */
    public <T> Optional<T> ifShardHasTime(Supplier<T> work) {
        Credit credit = ownCredit();
        credit.begin();
        try {
            return credit.leftMs() > 0 ? Optional.of(work.get()) : Optional.empty();
        } finally {
            credit.end();
        }
    }

    private Credit ownCredit() {
        return credits.computeIfAbsent(Thread.currentThread(), thread -> new Credit());
    }

    private void drainLater(Loop loop, Credit credit) {
        loop.schedule(1 + Math.max(0, -credit.leftMs()) / CREDIT_PER_MS, () -> {
            long endMs = clockMs.getAsLong() + DRAIN_MS;
            do {
                // The task stays queued while it runs, so that a task which it adds does not start a second drain.
                credit.spendOn(credit.waiting.element());
                credit.waiting.remove();
            } while (!credit.waiting.isEmpty() && clockMs.getAsLong() < endMs);
            if (!credit.waiting.isEmpty()) {
                drainLater(loop, credit);
            }
        });
    }

    /** One thread's time credit. */
    private final class Credit {
        /** Bounded by the number of requests in flight. */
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
