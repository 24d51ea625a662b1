package io.millrace.core.query;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A measurement that is taken only when someone asks, and that may be slow. Whoever has waited briefly for a new one is
 * given the last. Thread-safe.
 */
public final class CachedMeasurement<T> {
    private static final long BRIEF_WAIT_MS = 100;
    private static final long LONGEST_WAIT_MS = 3_000;
    private static final long MAX_AGE_NS = TimeUnit.MINUTES.toNanos(2);
    private static final long MAX_CURRENT_AGE_NS = TimeUnit.SECONDS.toNanos(3);

    /** A measurement is followed by a rest of so many times its length, however often it is asked for. */
    private static final int REST_FACTOR = 2;

    private static final long LONGEST_REST_NS = TimeUnit.SECONDS.toNanos(10);

    private final Supplier<CompletableFuture<Outcome<T>>> source;
    private @Nullable CompletableFuture<Outcome<T>> underWay;
    private @Nullable Outcome<T> last;
    private long lastStartedNs;
    private long lastEndedNs;
    private long restNs;

    public CachedMeasurement(Supplier<CompletableFuture<Outcome<T>>> source) {
        this.source = source;
    }

    /** For a scrape, which must be quick and may be given the values of the scrape before. */
    public CompletableFuture<Outcome<T>> get() {
        return get(MAX_AGE_NS);
    }

    /** For a page, which shows it as the present. */
    public CompletableFuture<Outcome<T>> getCurrent() {
        return get(MAX_CURRENT_AGE_NS);
    }

    private synchronized CompletableFuture<Outcome<T>> get(long maxAgeNs) {
        long nowNs = System.nanoTime();
        Outcome<T> recent = nowNs - lastEndedNs < Math.max(maxAgeNs, restNs) ? last : null;
        if (recent != null && nowNs - lastEndedNs < restNs) {
            return completedFuture(recent);
        }
        CompletableFuture<Outcome<T>> fresh = underWay;
        if (fresh == null || fresh.isDone()) {
            lastStartedNs = nowNs;
            fresh = source.get().whenComplete((outcome, failure) -> keep(outcome));
            underWay = fresh;
        } else if (recent == null && nowNs - lastStartedNs > MILLISECONDS.toNanos(LONGEST_WAIT_MS)) {
            return completedFuture(tooSlow());
        }
        return fresh.copy()
                .completeOnTimeout(
                        recent == null ? tooSlow() : recent,
                        recent == null ? LONGEST_WAIT_MS : BRIEF_WAIT_MS,
                        MILLISECONDS);
    }

    private synchronized void keep(@Nullable Outcome<T> outcome) {
        last = outcome;
        lastEndedNs = System.nanoTime();
        restNs = Math.min(LONGEST_REST_NS, REST_FACTOR * (lastEndedNs - lastStartedNs));
    }

    private static <T> Outcome<T> tooSlow() {
        return Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "No answer has come in time.");
    }
}
