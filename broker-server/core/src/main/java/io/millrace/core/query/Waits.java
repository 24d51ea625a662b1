package io.millrace.core.query;

import io.millrace.common.Outcome;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Joins futures. */
final class Waits {
    private Waits() {}

    static CompletableFuture<Void> forAll(Collection<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Refusals are left out. */
    static <T> CompletableFuture<List<T>> forValues(List<CompletableFuture<Outcome<T>>> futures) {
        return forAll(futures)
                .thenApply(done -> futures.stream()
                        .map(CompletableFuture::join)
                        .filter(Outcome::isOk)
                        .map(Outcome::value)
                        .toList());
    }
}
