package io.millrace.kafka.apis.admin;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.admin.TopicAdmin;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.RequestContext;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Runs an admin request that changes many topics, each of which succeeds or fails alone. */
final class TopicChanges {
    private final TopicAdmin admin;
    private final RequestContext context;

    /** {@code firstStrictVersion} is the API's first version whose clients know THROTTLING_QUOTA_EXCEEDED (KIP-599). */
    TopicChanges(TopicAdmin admin, RequestContext context, int firstStrictVersion) {
        this.admin = context.version() >= firstStrictVersion ? admin : admin.withPermissiveQuota();
        this.context = context;
    }

    /** A topic that is named more than once is left alone, and gets one result. */
    <T, V, R> CompletableFuture<List<R>> run(
            List<T> items,
            Function<T, ?> topicOf,
            BiFunction<TopicAdmin, T, CompletableFuture<Outcome<V>>> change,
            BiFunction<T, Outcome<V>, R> toResult) {
        var distinct = new LinkedHashMap<Object, T>();
        var repeated = new HashSet<Object>();
        for (T item : items) {
            if (distinct.putIfAbsent(topicOf.apply(item), item) != null) {
                repeated.add(topicOf.apply(item));
            }
        }
        Set<ErrorCode> errors = ConcurrentHashMap.newKeySet();
        CompletableFuture<List<R>> results = Futures.map(List.copyOf(distinct.values()), item -> {
            CompletableFuture<Outcome<V>> outcome = repeated.contains(topicOf.apply(item))
                    ? KafkaErrors.refused(ErrorCode.INVALID_REQUEST, "The request names this topic more than once.")
                    : change.apply(admin, item);
            return outcome.thenApply(done -> {
                errors.add(done.error());
                return toResult.apply(item, done);
            });
        });
        return results.thenApply(all -> {
            context.throttle(admin.throttleMs(context.permissions(), errors));
            return all;
        });
    }
}
