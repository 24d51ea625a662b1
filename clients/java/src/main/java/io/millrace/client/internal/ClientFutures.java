package io.millrace.client.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.Deadline;
import io.millrace.client.MillraceException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns futures into blocking calls, and the other way round. */
public final class ClientFutures {
    private ClientFutures() {}

    /** Waits for a future that has a deadline of its own, and throws its failure. */
    public static <T extends @Nullable Object> T await(Future<T> future) {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw inThisThread(requireNonNull(e.getCause()));
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    /** For closing: waits until the future completes, the deadline passes or an interrupt comes, and never throws. */
    public static void awaitEnd(CompletableFuture<?> future, Deadline deadline) {
        var ended = new CountDownLatch(1);
        future.whenComplete((value, failure) -> ended.countDown());
        try {
            ended.await(deadline.timeRemaining(NANOSECONDS), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Keeps the interrupt for the application to see. */
    public static MillraceException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new MillraceException(MillraceException.ABANDONED, "The thread was interrupted", true, cause);
    }

    /** The failure itself, without the wrapper that a dependent future adds. */
    public static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    /** For the client's own futures, where any other kind of failure is a bug. */
    public static MillraceException failureOf(Throwable failure) {
        Throwable cause = unwrap(failure);
        return cause instanceof MillraceException known
                ? known
                : new MillraceException("UNKNOWN_SERVER_ERROR", cause.toString(), true, cause);
    }

    /** Empty for a failure that is no {@link MillraceException}. */
    public static String errorNameOf(Throwable failure) {
        return unwrap(failure) instanceof MillraceException known ? known.errorName() : "";
    }

    /**
     * Completes on the common pool, where an application's continuation may block without stalling the client's loop.
     */
    public static <T extends @Nullable Object> CompletableFuture<T> offLoop(CompletableFuture<T> future) {
        var handed = new CompletableFuture<T>();
        future.whenCompleteAsync(
                (value, failure) -> {
                    if (failure == null) {
                        handed.complete(value);
                    } else {
                        handed.completeExceptionally(unwrap(failure));
                    }
                },
                ForkJoinPool.commonPool());
        return handed;
    }

    /** Makes the calls for all keys in parallel. The results keep the keys' order, and empty ones are omitted. */
    public static <K, V> CompletableFuture<Map<K, V>> forEach(
            Collection<K> keys, Function<K, CompletableFuture<Optional<V>>> ask) {
        var asked = new LinkedHashMap<K, CompletableFuture<Optional<V>>>();
        keys.forEach(key -> asked.computeIfAbsent(key, ask));
        return CompletableFuture.allOf(asked.values().toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> {
                    var answers = new LinkedHashMap<K, V>();
                    asked.forEach((key, answer) -> answer.join().ifPresent(value -> answers.put(key, value)));
                    return answers;
                });
    }

    /** A stack trace from the client's own thread would not show the application where it called. */
    private static RuntimeException inThisThread(Throwable failure) {
        if (failure.getClass() == MillraceException.class) {
            var known = (MillraceException) failure;
            return new MillraceException(
                    known.errorName(), known.getMessage(), known.mayHaveTakenEffect(), known.getCause());
        }
        return failure instanceof RuntimeException unchecked ? unchecked : new CompletionException(failure);
    }
}
