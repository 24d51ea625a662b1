package io.millrace.core.logdirs;

import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.settings.BalancerSettings;
import io.millrace.core.settings.LogDirSettings;
import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RebalanceState;
import io.millrace.replication.ReplicaManager;
import io.millrace.storage.TopicPartition;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * The balancer's part on each broker: it rebalances the log directories, one replica at a time. The controller does not
 * know a replica's directory, and so leaves this to the broker. Thread-safe.
 */
public final class LogDirBalancer {
    /** Retention makes sizes rise and fall, which must not send a replica back and forth. */
    private static final long REST_MS = Duration.ofHours(6).toMillis();

    private static final long NEVER = Long.MAX_VALUE;

    private final ConfigCache config;
    private final Supplier<ClusterImage> image;
    private final ReplicaManager replicas;
    private final LongSupplier nowMs;
    private final Map<TopicPartition, Long> movedMs = new HashMap<>();
    private long imbalancedSinceMs = NEVER;

    /** An operator has asked for a rebalance, which lasts until nothing is left to move. */
    private volatile boolean isRequested;

    public LogDirBalancer(
            ConfigCache config, Supplier<ClusterImage> image, ReplicaManager replicas, LongSupplier nowMs) {
        this.config = config;
        this.image = image;
        this.replicas = replicas;
        this.nowMs = nowMs;
    }

    public void onImage(ClusterImage newImage) {
        if (newImage.rebalanceState() == RebalanceState.REQUESTED) {
            isRequested = true;
        }
    }

    /** Starts a move, if one is due and none is in progress. */
    synchronized void review(List<DirectoryUsage> directories) {
        if (directories.size() < 2
                || directories.stream()
                        .anyMatch(directory -> !directory.futures().isEmpty())) {
            return;
        }
        BalanceSettings settings = BalancerSettings.of(config.node());
        long now = nowMs.getAsLong();
        movedMs.values().removeIf(thenMs -> now - thenMs >= REST_MS);
        boolean requested = isRequested;
        boolean mayAct = (requested || settings.enabled())
                && FeatureGate.LOG_DIR_MOVES.check(image.get().features()).isOk();
        Optional<LogDirPlanner.Move> next = mayAct
                ? new LogDirPlanner(directories, settings.maxDiskPercent())
                        .rebalance(
                                requested ? 0 : config.node().get(LogDirSettings.MIN_IMBALANCE_BYTES),
                                name -> !movedMs.containsKey(name))
                : Optional.empty();
        if (next.isEmpty()) {
            imbalancedSinceMs = NEVER;
            if (requested) {
                isRequested = false;
            }
            return;
        }
        imbalancedSinceMs = Math.min(imbalancedSinceMs, now);
        if (requested || now - imbalancedSinceMs >= settings.stableMs()) {
            movedMs.put(next.get().replica(), now);
            replicas.moveTo(next.get().replica(), next.get().target(), false);
        }
    }
}
