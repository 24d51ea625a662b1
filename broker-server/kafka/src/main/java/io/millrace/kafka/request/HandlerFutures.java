package io.millrace.kafka.request;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

public final class HandlerFutures {
    private HandlerFutures() {}

    /** Starts an action for every item, and gives their results in the same order. */
    public static <T, R> CompletableFuture<List<R>> map(List<T> items, Function<T, CompletableFuture<R>> action) {
        List<CompletableFuture<R>> results = items.stream().map(action).toList();
        return CompletableFuture.allOf(results.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> results.stream().map(CompletableFuture::join).toList());
    }
}
