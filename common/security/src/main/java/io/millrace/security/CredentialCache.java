package io.millrace.security;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Holds a login's token or ticket, and replaces it when it is asked for late in its life. One fetch runs at a time, on
 * a thread of its own, and the old credential is served meanwhile for as long as it is valid. Thread-safe.
 */
final class CredentialCache<T> {
    private static final long MIN_AGE_TO_DISCARD_MS = 1000;

    private final SaslFutures.Step<T> source;
    private final ToLongFunction<T> expiryMs;
    private final RefreshWindow window;
    private final RetryBackoff backoff;
    private final Executor fetcher = SaslFutures.newPool("millrace-login", 1);

    private @Nullable T current;
    private @Nullable CompletableFuture<T> lastFetch;
    private long fetchedMs;
    private long nextFetchMs;
    private int failures;

    CredentialCache(
            SaslFutures.Step<T> source, ToLongFunction<T> expiryMs, RefreshWindow window, RetryBackoff backoff) {
        this.source = source;
        this.expiryMs = expiryMs;
        this.window = window;
        this.backoff = backoff;
    }

    /** Waits only if there is no valid credential. */
    synchronized CompletableFuture<T> valid() {
        CompletableFuture<T> newest = newest();
        return current != null && System.currentTimeMillis() < expiryMs.applyAsLong(current)
                ? completedFuture(current)
                : newest;
    }

    /** The result of the latest fetch, after starting one if it is due. */
    synchronized CompletableFuture<T> newest() {
        if (lastFetch == null || (lastFetch.isDone() && System.currentTimeMillis() >= nextFetchMs)) {
            lastFetch = SaslFutures.on(fetcher, source).whenComplete((fetched, failure) -> onFetched(fetched));
        }
        return lastFetch;
    }

    /** Null until a fetch has succeeded. It may have expired. */
    synchronized @Nullable T current() {
        return current;
    }

    synchronized long msUntilDue() {
        return Math.max(RefreshWindow.MIN_DELAY_MS, nextFetchMs - System.currentTimeMillis());
    }

    /** A broker has refused the credential, perhaps because its key was withdrawn, so the next one is due early. */
    synchronized void onRefused() {
        if (failures == 0) {
            nextFetchMs = Math.min(nextFetchMs, fetchedMs + MIN_AGE_TO_DISCARD_MS);
        }
    }

    private synchronized void onFetched(@Nullable T fetched) {
        long nowMs = System.currentTimeMillis();
        if (fetched == null) {
            nextFetchMs = nowMs + backoff.afterFailures(++failures);
        } else {
            current = fetched;
            failures = 0;
            fetchedMs = nowMs;
            nextFetchMs = nowMs + window.delayMs(expiryMs.applyAsLong(fetched) - nowMs);
        }
    }
}
