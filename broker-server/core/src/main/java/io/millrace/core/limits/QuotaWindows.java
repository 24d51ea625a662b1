package io.millrace.core.limits;

import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;

/**
 * What Kafka's {@code quota.window.*} settings mean for a {@link TokenBucket}.
 *
 * @param burstMs an idle client may use this long's worth of its quota at once
 * @param maxThrottleMs one window: the longest that a request or a connection is held
 * @param maxDebtMs all the windows, after which Kafka has forgotten a use
 */
public record QuotaWindows(long burstMs, int maxThrottleMs, long maxDebtMs) {
    public static QuotaWindows of(NodeConfig config) {
        int count = config.get(SecuritySettings.QUOTA_WINDOWS);
        int windowMs = (int) Math.min(Integer.MAX_VALUE, 1000L * config.get(SecuritySettings.QUOTA_WINDOW_SECONDS));
        return new QuotaWindows((long) Math.max(1, count - 1) * windowMs, windowMs, (long) count * windowMs);
    }
}
