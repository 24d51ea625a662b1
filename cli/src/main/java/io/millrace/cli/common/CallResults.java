package io.millrace.cli.common;

import static java.util.Objects.requireNonNull;

import io.millrace.client.MillraceException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The results of one call for each of many keys, such as partitions or groups. */
public final class CallResults<K, V> {
    /** A call's time-out starts when the call is made, so the calls must not all be queued at once. */
    private static final int MAX_OPEN_CALLS = 256;

    private final Map<K, CompletableFuture<V>> calls = new LinkedHashMap<>();

    private CallResults() {}

    /**
     * Returns when all calls have completed. After a call gets no answer, the remaining keys fail without a call.
     *
     * @param label for the {@link Progress} line
     */
    public static <K, V> CallResults<K, V> collect(
            String label, Collection<K> keys, Function<K, CompletableFuture<V>> makeCall) {
        var results = new CallResults<K, V>();
        var permits = new Semaphore(MAX_OPEN_CALLS);
        var outage = new AtomicReference<@Nullable Throwable>();
        try (var progress = new Progress(label, keys.size())) {
            for (K key : new LinkedHashSet<>(keys)) {
                permits.acquireUninterruptibly();
                Throwable earlier = outage.get();
                CompletableFuture<V> call =
                        earlier == null ? makeCall.apply(key) : CompletableFuture.failedFuture(earlier);
                results.calls.put(key, call);
                call.whenComplete((value, failure) -> {
                    if (failure != null && CommandErrors.is(failure, MillraceException.NO_ANSWER)) {
                        outage.set(failure);
                    }
                    progress.advance(1);
                    permits.release();
                });
            }
            permits.acquireUninterruptibly(MAX_OPEN_CALLS);
        }
        return results;
    }

    /** Throws the call's failure. */
    public V get(K key) {
        return requireNonNull(calls.get(key)).join();
    }

    /** In the keys' order. Throws the first failure. */
    public Map<K, V> all() {
        return allIgnoring(Set.of());
    }

    /** Omits the keys that failed with one of these errors, and throws any other failure. */
    public Map<K, V> allIgnoring(Set<String> errorNames) {
        Map<K, MillraceException> failures = failures();
        var values = new LinkedHashMap<K, V>();
        for (K key : calls.keySet()) {
            MillraceException failure = failures.get(key);
            if (failure == null || !errorNames.contains(failure.errorName())) {
                values.put(key, get(key));
            }
        }
        return values;
    }

    /** In the keys' order. */
    public Map<K, MillraceException> failures() {
        var failures = new LinkedHashMap<K, MillraceException>();
        calls.forEach((key, call) -> {
            try {
                call.join();
            } catch (CompletionException e) {
                if (!(CommandErrors.unwrap(e) instanceof MillraceException failure)) {
                    throw e;
                }
                failures.put(key, failure);
            }
        });
        return failures;
    }
}
