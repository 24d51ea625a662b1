package io.millrace.security;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.ThreadLocalRandom;

/**
 * When in its life a token or ticket is replaced.
 *
 * @param minPeriodMs the least wait. It and {@code bufferMs}, the least time left, apply only if both fit, as in Kafka
 */
record RefreshWindow(double factor, double jitter, long minPeriodMs, long bufferMs) {
    /** Keeps a source that gives only expired tokens from being asked in a tight loop. */
    static final long MIN_DELAY_MS = 250;

    /** Settings that would leave no time to replace it are cut to this. */
    private static final double MAX_FACTOR = 0.95;

    static RefreshWindow ofTokens(SecurityProperties properties) {
        return new RefreshWindow(
                properties.ratio("sasl.login.refresh.window.factor", 0.8),
                properties.ratio("sasl.login.refresh.window.jitter", 0.05),
                SECONDS.toMillis(properties.wholeNumber("sasl.login.refresh.min.period.seconds", 60)),
                SECONDS.toMillis(properties.wholeNumber("sasl.login.refresh.buffer.seconds", 300)));
    }

    static RefreshWindow ofTickets(SecurityProperties properties) {
        return new RefreshWindow(
                properties.ratio("sasl.kerberos.ticket.renew.window.factor", 0.8),
                properties.ratio("sasl.kerberos.ticket.renew.jitter", 0.05),
                properties.wholeNumber("sasl.kerberos.min.time.before.relogin", 60_000),
                0);
    }

    long delayMs(long remainingMs) {
        double part = Math.min(
                MAX_FACTOR, factor + jitter * ThreadLocalRandom.current().nextDouble());
        long delayMs = (long) (remainingMs * part);
        if (minPeriodMs < remainingMs && bufferMs < remainingMs - minPeriodMs) {
            delayMs = Math.max(minPeriodMs, Math.min(delayMs, remainingMs - bufferMs));
        }
        return Math.max(MIN_DELAY_MS, delayMs);
    }
}
