package io.millrace.core.security;

import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaEntity.Part;
import io.millrace.metadata.access.QuotaKind;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the quota that applies to a client (KIP-55), and the meter that all clients under it share. Thread-safe. */
public final class ClientQuotas {
    private static final int MAX_METERS = 20_000;
    private static final long SWEEP_INTERVAL_MS = 1000;

    /** Clients share a meter if they agree in the parts, user or client id, that their quota names. */
    private record Key(QuotaKind kind, QuotaEntity quota, String user, String clientId) {}

    private final Supplier<AccessImage> access;
    private final int windowCount;
    private final long windowMs;
    private final Map<Key, QuotaMeter> meters = new ConcurrentHashMap<>();
    private volatile long nextSweepMs = Long.MIN_VALUE;

    ClientQuotas(NodeConfig config, Supplier<AccessImage> access) {
        this.access = access;
        windowCount = config.get(SecuritySettings.QUOTA_WINDOWS);
        windowMs = TimeUnit.SECONDS.toMillis(config.get(SecuritySettings.QUOTA_WINDOW_SECONDS));
    }

    /** Null if no quota applies to the client. */
    public @Nullable QuotaMeter meterOf(QuotaKind kind, Caller caller, String clientId, long nowMs) {
        AccessImage now = access.get();
        if (now.quotas().isEmpty()) {
            return null;
        }
        String user = caller.user();
        for (Part userPart : List.of(Part.of(user), Part.DEFAULT, Part.ABSENT)) {
            for (Part clientPart : List.of(Part.of(clientId), Part.DEFAULT, Part.ABSENT)) {
                var entity = new QuotaEntity(userPart, clientPart);
                long rate = now.quota(entity, kind);
                if (rate > 0) {
                    String ownId = clientPart.isPresent() && AccessStore.fits(clientId) ? clientId : "";
                    return meter(new Key(kind, entity, userPart.isPresent() ? user : "", ownId), rate, nowMs);
                }
            }
        }
        return null;
    }

    /**
     * Beyond {@link #MAX_METERS}, new clients share one meter for each quota, so inventing client ids gains nothing.
     */
    private QuotaMeter meter(Key key, long rate, long nowMs) {
        if (meters.size() >= MAX_METERS && nowMs >= nextSweepMs) {
            nextSweepMs = nowMs + SWEEP_INTERVAL_MS;
            meters.values().removeIf(meter -> meter.isIdle(nowMs));
        }
        boolean hasRoom = meters.size() < MAX_METERS || meters.containsKey(key);
        QuotaMeter meter = meters.computeIfAbsent(
                hasRoom ? key : new Key(key.kind(), key.quota(), "", ""),
                any -> new QuotaMeter(windowCount, windowMs, rate));
        meter.setQuota(rate);
        return meter;
    }
}
