package io.millrace.core.limits;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets only so many operations be under way at once, and starts the others in their order. An operation counts until its
 * caller has been given the result, so results cannot pile up either. Its users bound how many wait. Thread-safe.
 */
public final class ConcurrencyLimit {
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private int free;

    /** One thread starts them at a time, so that those which end at once do not deepen its stack. */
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
