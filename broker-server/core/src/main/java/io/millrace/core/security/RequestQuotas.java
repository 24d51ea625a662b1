package io.millrace.core.security;

import com.google.common.math.LongMath;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.MeterTable;
import io.millrace.core.limits.QuotaWindows;
import io.millrace.core.limits.TokenBucket;
import io.millrace.core.logging.RequestSource;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.core.stats.ThrottleStats;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.QuotaKind;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The quotas on what a client's requests cost: {@code request_percentage} (KIP-124) and {@code
 * controller_mutation_rate} (KIP-599). Thread-safe, and shards share no lock here.
 */
public final class RequestQuotas {
    private static final double NANOS_PER_PERCENT_SECOND = 1e7;

    private final QuotaLookup lookup;
    private final QuotaWindows windows;
    private final long mutationBurstMs;
    private final ThrottleStats stats;
    private final LongSupplier clockMs;

    /** The key includes the rate, so a quota that has changed starts without a debt. */
    private final MeterTable<QuotaLookup.Match, TokenBucket> buckets =
            new MeterTable<>(match -> new QuotaLookup.Match(match.key().shared(), match.rate()));

    /** {@code clockMs} is monotonic. */
    public RequestQuotas(NodeConfig config, Supplier<AccessImage> access, ThrottleStats stats, LongSupplier clockMs) {
        this.lookup = new QuotaLookup(access);
        this.windows = QuotaWindows.of(config);
        this.mutationBurstMs = LongMath.saturatedMultiply(
                1000L * config.get(SecuritySettings.CONTROLLER_QUOTA_WINDOW_SECONDS),
                config.get(SecuritySettings.CONTROLLER_QUOTA_WINDOWS));
        this.stats = stats;
        this.clockMs = clockMs;
    }

    /** The {@code request_percentage} of one caller. */
    public final class RequestTime {
        private final TokenBucket bucket;

        private RequestTime(TokenBucket bucket) {
            this.bucket = bucket;
        }

        /** Charges the time since this value of {@link System#nanoTime}. */
        public void chargeSince(long startNs) {
            bucket.take(
                    (double) (System.nanoTime() - startNs) / NANOS_PER_PERCENT_SECOND,
                    clockMs.getAsLong(),
                    windows.maxDebtMs());
        }

        /** How long to hold the caller, which the metrics count. As in Kafka, it is one quota window at most. */
        public int throttle() {
            int throttleMs = Math.min(windows.maxThrottleMs(), bucket.throttleMs(clockMs.getAsLong()));
            if (throttleMs > 0) {
                stats.onThrottled(QuotaKind.REQUEST.key());
            }
            return throttleMs;
        }
    }

    /** Null if the caller has no {@code request_percentage}. */
    public @Nullable RequestTime requestTimeOf(Permissions permissions) {
        TokenBucket bucket = bucketOf(QuotaKind.REQUEST, permissions, windows.burstMs());
        return bucket == null ? null : new RequestTime(bucket);
    }

    /**
     * Runs a change that creates or deletes so many partitions. They are charged first, so that concurrent changes see
     * each other, and given back if the change is refused. As in KIP-599, a caller without a debt may exceed the burst.
     *
     * @param isStrict whether a caller in debt is refused, rather than only throttled afterwards
     */
    public <T> CompletableFuture<Outcome<T>> mutate(
            Permissions permissions, int partitions, boolean isStrict, Supplier<CompletableFuture<Outcome<T>>> change) {
        TokenBucket bucket = partitions > 0 ? mutationsOf(permissions) : null;
        if (bucket == null) {
            return change.get();
        }
        long nowMs = clockMs.getAsLong();
        int throttleMs = bucket.throttleMs(nowMs);
        if (throttleMs > 0) {
            stats.onThrottled(QuotaKind.CONTROLLER_MUTATION.key());
            if (isStrict) {
                return CompletableFuture.completedFuture(Outcome.refused(
                        ErrorCode.THROTTLING_QUOTA_EXCEEDED,
                        "The caller is over its controller_mutation_rate for another " + throttleMs + " ms."));
            }
        }
        bucket.take(partitions, nowMs);
        return change.get().thenApply(outcome -> {
            // A change that has timed out may still commit.
            if (!outcome.isOk() && outcome.error() != ErrorCode.REQUEST_TIMED_OUT) {
                bucket.giveBack(partitions);
            }
            return outcome;
        });
    }

    /** How long until the caller is within its {@code controller_mutation_rate}. */
    public int mutationThrottleMs(Permissions permissions) {
        TokenBucket bucket = mutationsOf(permissions);
        return bucket == null ? 0 : bucket.throttleMs(clockMs.getAsLong());
    }

    private @Nullable TokenBucket mutationsOf(Permissions permissions) {
        // An internal caller is the node itself, not the anonymous user whose name it bears.
        return permissions.source().equals(RequestSource.INTERNAL)
                ? null
                : bucketOf(QuotaKind.CONTROLLER_MUTATION, permissions, mutationBurstMs);
    }

    private @Nullable TokenBucket bucketOf(QuotaKind kind, Permissions permissions, long burstMs) {
        QuotaLookup.Match match =
                lookup.find(kind, permissions.caller(), permissions.source().clientId());
        if (match == null) {
            return null;
        }
        long nowMs = clockMs.getAsLong();
        return buckets.get(match, nowMs, () -> new TokenBucket(match.rate(), burstMs, nowMs));
    }
}
