package io.millrace.kafka.apis.admin;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.kafka.request.KafkaErrors;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Runs an admin request that changes many topics, each of which succeeds or fails alone. */
final class TopicChanges {
    private TopicChanges() {}

    /** A topic that is named more than once is left alone, and gets one result. */
    static <T, V, R> CompletableFuture<List<R>> run(
            List<T> items,
            Function<T, ?> topicOf,
            Function<T, CompletableFuture<Outcome<V>>> change,
            BiFunction<T, Outcome<V>, R> toResult) {
        var distinct = new LinkedHashMap<Object, T>();
        var repeated = new HashSet<Object>();
        for (T item : items) {
            if (distinct.putIfAbsent(topicOf.apply(item), item) != null) {
                repeated.add(topicOf.apply(item));
            }
        }
        return Futures.map(List.copyOf(distinct.values()), item -> {
            CompletableFuture<Outcome<V>> outcome = repeated.contains(topicOf.apply(item))
                    ? KafkaErrors.refused(ErrorCode.INVALID_REQUEST, "The request names this topic more than once.")
                    : change.apply(item);
            return outcome.thenApply(done -> toResult.apply(item, done));
        });
    }
}
