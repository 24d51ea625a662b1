package io.millrace.core.security;

import io.millrace.core.limits.MeterTable;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.QuotaKind;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the byte rate that applies to a client, and the meter that all clients under it share. Thread-safe. */
public final class ClientQuotas {
    private final QuotaLookup lookup;
    private final int windowCount;
    private final long windowMs;
    private final MeterTable<QuotaLookup.Key, QuotaMeter> meters = new MeterTable<>(QuotaLookup.Key::shared);

    ClientQuotas(NodeConfig config, Supplier<AccessImage> access) {
        lookup = new QuotaLookup(access);
        windowCount = config.get(SecuritySettings.QUOTA_WINDOWS);
        windowMs = TimeUnit.SECONDS.toMillis(config.get(SecuritySettings.QUOTA_WINDOW_SECONDS));
    }

    /** Null if no quota applies to the client. */
    public @Nullable QuotaMeter meterOf(QuotaKind kind, Caller caller, String clientId, long nowMs) {
        QuotaLookup.Match match = lookup.find(kind, caller, clientId);
        if (match == null) {
            return null;
        }
        long rate = (long) match.rate();
        QuotaMeter meter = meters.get(match.key(), nowMs, () -> new QuotaMeter(windowCount, windowMs, rate));
        meter.setQuota(rate);
        return meter;
    }
}
