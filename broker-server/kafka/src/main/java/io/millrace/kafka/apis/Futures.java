package io.millrace.kafka.apis;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

final class Futures {
    private Futures() {}

    /** Starts an action for every item, and gives their results in the same order. */
    static <T, R> CompletableFuture<List<R>> map(List<T> items, Function<T, CompletableFuture<R>> action) {
        List<CompletableFuture<R>> results = items.stream().map(action).toList();
        return CompletableFuture.allOf(results.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> results.stream().map(CompletableFuture::join).toList());
    }
}
