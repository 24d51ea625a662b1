package io.millrace.common;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** Joins futures. A joined future fails if any of its parts does, once all have completed. */
public final class Futures {
    private Futures() {}

    public static CompletableFuture<Void> whenAll(Collection<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** The results, in the order of the futures. */
    public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return whenAll(futures)
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }

    /** The values of the outcomes that are no refusals. */
    public static <T> CompletableFuture<List<T>> values(List<CompletableFuture<Outcome<T>>> futures) {
        return all(futures)
                .thenApply(outcomes -> outcomes.stream()
                        .filter(Outcome::isOk)
                        .map(Outcome::value)
                        .toList());
    }

    /** Starts an action for every item, and gives the results in the order of the items. */
    public static <T, R> CompletableFuture<List<R>> map(Collection<T> items, Function<T, CompletableFuture<R>> action) {
        return all(items.stream().map(action).toList());
    }

    /** Starts the action for each item once that of the one before has completed, until one fails. */
    public static <T> CompletableFuture<Done> inTurn(Collection<T> items, Function<T, CompletableFuture<Done>> action) {
        CompletableFuture<Done> last = CompletableFuture.completedFuture(Done.DONE);
        for (T item : items) {
            last = last.thenCompose(done -> action.apply(item));
        }
        return last;
    }

    /** Turns an exception that {@code work} throws into a failed future. */
    public static <T> CompletableFuture<T> guarded(Supplier<CompletableFuture<T>> work) {
        try {
            return work.get();
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }
}
