package io.millrace.core.security.oauth;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.nimbusds.jose.jwk.JWKSet;
import io.millrace.net.LogRateLimiter;
import io.millrace.security.OAuthEndpoint;
import io.millrace.security.RetryBackoff;
import io.millrace.security.SecurityProperties;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.text.ParseException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An identity provider's JSON Web Key Set (JWKS, RFC 7517), which a thread of its own keeps current. The keys that were
 * last read stay in force while the provider is down. Thread-safe.
 */
public final class SigningKeys implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SigningKeys.class);
    private static final String PREFIX = "sasl.oauthbearer.jwks.endpoint";

    /** Anyone can send a token with an unknown key id, so such tokens cause at most one read in this time. */
    private static final long ON_DEMAND_INTERVAL_MS = 5000;

    /** How long a token waits for that read. */
    private static final long MAX_WAIT_MS = 3000;

    private final OAuthEndpoint endpoint;
    private final long refreshMs;
    private final RetryBackoff backoff;
    private final LogRateLimiter logLimiter = new LogRateLimiter(1);
    private final LongAdder failures = new LongAdder();
    private final ScheduledExecutorService reader = new ScheduledThreadPoolExecutor(
            1, new DefaultThreadFactory("millrace-jwks", true), new ThreadPoolExecutor.DiscardPolicy());

    private volatile @Nullable JWKSet keys;

    private CompletableFuture<?> onDemand = completedFuture(null);
    private CompletableFuture<?> waitLimit = onDemand;
    private long onDemandStartNs = System.nanoTime() - MILLISECONDS.toNanos(ON_DEMAND_INTERVAL_MS);

    /** Reads a file at once, and throws {@link IllegalArgumentException}. A provider is not called before {@link #start}. */
    SigningKeys(SecurityProperties properties, Map<String, String> options) {
        endpoint = new OAuthEndpoint(properties, PREFIX + ".url", options);
        refreshMs = properties.wholeNumber(PREFIX + ".refresh.ms", 3_600_000);
        backoff = RetryBackoff.of(properties, PREFIX);
        if (endpoint.isFile()) {
            try {
                keys = read();
            } catch (IOException e) {
                throw properties.invalid(PREFIX + ".url", "names a file that cannot be used: " + e);
            }
        }
    }

    public void start() {
        reader.execute(() -> refreshPeriodically(0));
    }

    public int count() {
        JWKSet known = keys;
        return known == null ? 0 : known.size();
    }

    public long failedRefreshes() {
        return failures.sum();
    }

    @Override
    public void close() {
        reader.shutdownNow();
    }

    /** Null until the keys have been read. The same object for as long as they do not change. */
    @Nullable
    JWKSet current() {
        return keys;
    }

    /** Asks for an early read. Completes after that read, or at once if it must wait its turn; it never fails. */
    synchronized CompletableFuture<?> refreshSoon() {
        long nowNs = System.nanoTime();
        if (onDemand.isDone()) {
            long delayNs = Math.max(0, onDemandStartNs + MILLISECONDS.toNanos(ON_DEMAND_INTERVAL_MS) - nowNs);
            onDemandStartNs = nowNs + delayNs;
            onDemand = CompletableFuture.runAsync(this::refresh, task -> reader.schedule(task, delayNs, NANOSECONDS));
            waitLimit = onDemand.copy().completeOnTimeout(null, delayNs == 0 ? MAX_WAIT_MS : 0, MILLISECONDS);
        }
        return waitLimit;
    }

    private void refreshPeriodically(int failuresInARow) {
        int failed = refresh() ? 0 : failuresInARow + 1;
        reader.schedule(
                () -> refreshPeriodically(failed),
                failed == 0 ? refreshMs : backoff.afterFailures(failed),
                MILLISECONDS);
    }

    private boolean refresh() {
        try {
            JWKSet read = read();
            if (!read.equals(keys)) {
                keys = read;
                LOG.info("{} has {} keys that sign tokens", endpoint, read.size());
            }
            return true;
        } catch (IOException e) {
            failures.increment();
            if (logLimiter.allowOne()) {
                LOG.warn(
                        "Cannot read the keys at {}, so the {} that are known stay in force: {}",
                        endpoint,
                        count(),
                        e.toString());
            }
            return false;
        }
    }

    private JWKSet read() throws IOException {
        try {
            return JWKSet.parse(endpoint.read()).toPublicJWKSet();
        } catch (ParseException | RuntimeException mayQuoteAKey) {
            throw new IOException("it is not a JSON Web Key Set");
        }
    }
}
