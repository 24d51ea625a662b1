package io.millrace.node.listener;

import io.millrace.core.limits.MeterTable;
import io.millrace.core.limits.QuotaWindows;
import io.millrace.core.limits.TokenBucket;
import io.millrace.core.settings.ConnectionSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.ClusterImage;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A node's limits on the connections of each IP address, and on how fast connections are created (KIP-612). {@link
 * ConnectionGuard} applies them to a listener. Thread-safe.
 */
public final class ConnectionLimits {
    private static final long RESOLVE_INTERVAL_SECONDS = 10;

    /** So long the start waits for the names in the overrides, so that an allow-list admits them from the first. */
    private static final long FIRST_LOOKUP_SECONDS = 10;

    /** Whose rate a bucket holds: an IP address's, a listener's by its name, or a {@link Shared} one. */
    private record Rate(Object owner, double perSecond) {}

    private enum Shared {
        NODE,
        OVERFLOW
    }

    private final Supplier<NodeConfig> config;
    private final Supplier<ClusterImage> image;
    private final Consumer<String> onThrottled;
    private final QuotaWindows windows;
    private final HostTable<Integer> overrides = new HostTable<>(ConnectionSettings.PER_IP_OVERRIDES.key());
    private final HostTable<Double> ipRates = new HostTable<>("A connection_creation_rate");
    private final Map<InetAddress, Integer> open = new ConcurrentHashMap<>();
    private final MeterTable<Rate, TokenBucket> ipBuckets =
            new MeterTable<>(rate -> new Rate(Shared.OVERFLOW, rate.perSecond()));
    private final MeterTable<Rate, TokenBucket> listenerBuckets = new MeterTable<>(rate -> rate);
    private @Nullable Object seenQuotas;
    private volatile double defaultIpRate;

    /** {@code onThrottled} is given the key of a limit that delays or refuses a connection. */
    public ConnectionLimits(
            Supplier<NodeConfig> config,
            Supplier<ClusterImage> image,
            Consumer<String> onThrottled,
            ScheduledExecutorService timer) {
        this.config = config;
        this.image = image;
        this.onThrottled = onThrottled;
        this.windows = QuotaWindows.of(config.get());
        overrides
                .set(config.get().get(ConnectionSettings.PER_IP_OVERRIDES))
                .completeOnTimeout(null, FIRST_LOOKUP_SECONDS, TimeUnit.SECONDS)
                .join();
        timer.scheduleWithFixedDelay(
                this::resolveNames, RESOLVE_INTERVAL_SECONDS, RESOLVE_INTERVAL_SECONDS, TimeUnit.SECONDS);
    }

    /** The limits of the node's file alone, and no quotas. */
    public static ConnectionLimits ofFile(NodeConfig config, ScheduledExecutorService timer) {
        return new ConnectionLimits(() -> config, () -> ClusterImage.EMPTY, limit -> {}, timer);
    }

    /** Whether some address may have no connection at all. */
    public static boolean barsAnyAddress(NodeConfig config) {
        return config.get(ConnectionSettings.MAX_PER_IP) == 0
                || config.get(ConnectionSettings.PER_IP_OVERRIDES).containsValue(0);
    }

    /** Takes up changed settings and quotas. It costs little if there are none. */
    @SuppressWarnings(
            "ReferenceEquality") // The quotas are immutable, and comparing them would cost as much as the scan.
    synchronized void refresh() {
        overrides.set(config.get().get(ConnectionSettings.PER_IP_OVERRIDES));
        AccessImage access = image.get().access();
        if (access.quotas() != seenQuotas) {
            seenQuotas = access.quotas();
            var byHost = new HashMap<String, Double>();
            for (QuotaEntity entity : access.quotas().keySet()) {
                if (entity.ip().name() != null) {
                    byHost.put(entity.ip().name(), access.quota(entity, QuotaKind.CONNECTION_CREATION));
                }
            }
            ipRates.set(byHost);
            defaultIpRate = access.quota(
                    new QuotaEntity(QuotaEntity.Part.ABSENT, QuotaEntity.Part.ABSENT, QuotaEntity.Part.DEFAULT),
                    QuotaKind.CONNECTION_CREATION);
        }
    }

    NodeConfig config() {
        return config.get();
    }

    boolean hasOtherBrokers() {
        int nodeId = config.get().nodeId();
        return image.get().brokers().stream().anyMatch(broker -> broker.id() != nodeId);
    }

    void onThrottled(String limit) {
        onThrottled.accept(limit);
    }

    int maxConnections(InetAddress address) {
        Integer own = overrides.get(address);
        if (own != null) {
            return own;
        }
        NodeConfig now = config.get();
        int max = now.get(ConnectionSettings.MAX_PER_IP);
        // Configs that another broker validated may leave an empty allow-list here, and nobody could connect to undo
        // it.
        return max == 0 && now.get(ConnectionSettings.PER_IP_OVERRIDES).isEmpty() ? Integer.MAX_VALUE : max;
    }

    /** Counts a connection until {@link #release}, and returns how many the address has with it. */
    int acquire(InetAddress address) {
        return open.merge(address, 1, Integer::sum);
    }

    void release(InetAddress address) {
        open.computeIfPresent(address, (same, count) -> count == 1 ? null : count - 1);
    }

    /** Counts a connection towards the address's {@code connection_creation_rate}, or else returns its throttle. */
    int takeIpRate(InetAddress address) {
        Double own = ipRates.get(address);
        double rate = own != null ? own : defaultIpRate;
        if (rate == 0) {
            return 0;
        }
        long nowMs = nowMs();
        TokenBucket bucket = bucket(ipBuckets, new Rate(address, rate), nowMs);
        bucket.take(1, nowMs);
        int throttleMs = bucket.throttleMs(nowMs);
        if (throttleMs > 0) {
            bucket.giveBack(1);
        }
        return Math.min(throttleMs, windows.maxThrottleMs());
    }

    /**
     * Counts a connection towards the listener's and the node's {@code max.connection.creation.rate}, and returns how
     * long it must wait. As in Kafka, the node's rate spares an inter-broker listener that is not the only one.
     */
    int takeCreationRate(String listenerName, int listenerRate) {
        NodeConfig now = config.get();
        boolean isSpared = listenerName.equals(now.interBrokerListenerName())
                && now.brokerListeners().size() > 1;
        return Math.max(
                take(listenerName, listenerRate),
                isSpared ? 0 : take(Shared.NODE, now.get(ConnectionSettings.MAX_CREATION_RATE)));
    }

    private int take(Object owner, int rate) {
        if (rate == Integer.MAX_VALUE) {
            return 0;
        }
        long nowMs = nowMs();
        TokenBucket bucket = bucket(listenerBuckets, new Rate(owner, rate), nowMs);
        bucket.take(1, nowMs, windows.maxDebtMs());
        return Math.min(bucket.throttleMs(nowMs), windows.maxThrottleMs());
    }

    private TokenBucket bucket(MeterTable<Rate, TokenBucket> table, Rate rate, long nowMs) {
        return table.get(rate, nowMs, () -> new TokenBucket(rate.perSecond(), windows.burstMs(), nowMs));
    }

    private void resolveNames() {
        overrides.resolveNames();
        ipRates.resolveNames();
    }

    private static long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }
}
