package io.millrace.core.limits;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Limits how many asynchronous operations are in flight, and starts the others in order. An operation counts until its
 * caller has been given the result, so results cannot pile up either. Callers must bound how many wait. Thread-safe.
 */
public final class ConcurrencyLimit {
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private int free;

    /** Only one thread starts operations at a time, so those that complete immediately do not deepen its stack. */
    private boolean isStarting;

    public ConcurrencyLimit(int limit) {
        this.free = limit;
    }

    /** The operation starts on any thread. */
    public <T> CompletableFuture<T> submit(Supplier<CompletableFuture<T>> operation) {
        var turn = new CompletableFuture<Boolean>();
        var result = new CompletableFuture<T>();
        turn.thenCompose(started -> operation.get()).whenComplete((value, failure) -> {
            if (failure == null) {
                result.complete(value);
            } else {
                result.completeExceptionally(failure);
            }
            proceed(() -> free++);
        });
        proceed(() -> waiting.add(() -> turn.complete(true)));
        return result;
    }

    public synchronized int waitingCount() {
        return waiting.size();
    }

    private void proceed(Runnable change) {
        synchronized (this) {
            change.run();
            if (isStarting) {
                return;
            }
            isStarting = true;
        }
        for (Runnable next = takeNext(); next != null; next = takeNext()) {
            next.run();
        }
    }

    private synchronized @Nullable Runnable takeNext() {
        isStarting = free > 0 && !waiting.isEmpty();
        if (!isStarting) {
            return null;
        }
        free--;
        return waiting.remove();
    }
}
