package io.millrace.core.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.Setting;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.runtime.Loop;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The defaults for new topics. Each comes from this broker's file, else the controller's file, else the built-in value.
 */
public final class TopicDefaults {
    /**
     * Brokers that start together register one by one. The first must not create topics as if it were the only broker.
     */
    private static final long GRACE_MS = 15_000;

    private static final long POLL_MS = 50;
    static final int USUAL_FACTOR = BrokerSettings.DEFAULT_REPLICATION_FACTOR.defaultValue();

    private final NodeConfig config;
    private final ControllerClient controller;
    private final Supplier<ClusterImage> image;
    private final Loop loop;
    private final long startedMs;
    private @Nullable CompletableFuture<Void> awaitingBrokers;

    public TopicDefaults(NodeConfig config, ControllerClient controller, Supplier<ClusterImage> image, Loop loop) {
        this.config = config;
        this.controller = controller;
        this.image = image;
        this.loop = loop;
        this.startedMs = loop.nowMs();
    }

    int partitions() {
        return valueOf(BrokerSettings.NUM_PARTITIONS);
    }

    boolean isDeletionEnabled() {
        return valueOf(BrokerSettings.DELETE_TOPIC_ENABLE);
    }

    int replicationFactor() {
        return given(BrokerSettings.DEFAULT_REPLICATION_FACTOR)
                .orElseGet(() -> Math.max(1, Math.min(USUAL_FACTOR, registeredBrokers())));
    }

    /** The {@code min.insync.replicas} of a topic with this many replicas, unless the topic or the cluster sets one. */
    int minIsr(int replicas) {
        RegisteredBroker self = image.get().broker(config.nodeId());
        int given = self == null ? 0 : self.registration().defaultMinIsr();
        return given > 0 ? given : Partition.defaultMinIsr(replicas);
    }

    /** The values in effect, by config key, for DescribeConfigs of this broker. */
    Map<String, Object> byKey() {
        return Map.of(
                BrokerSettings.NUM_PARTITIONS.key(),
                partitions(),
                BrokerSettings.DELETE_TOPIC_ENABLE.key(),
                isDeletionEnabled(),
                BrokerSettings.DEFAULT_REPLICATION_FACTOR.key(),
                replicationFactor(),
                "min.insync.replicas",
                minIsr(replicationFactor()));
    }

    /**
     * Completes once enough brokers have registered for {@link #replicationFactor}, assuming as many brokers as voters.
     */
    public synchronized CompletableFuture<Void> awaitBrokers() {
        if (hasEnoughBrokers()) {
            return completedFuture(null);
        }
        CompletableFuture<Void> waiting = awaitingBrokers;
        if (waiting == null || waiting.isDone()) {
            waiting = new CompletableFuture<>();
            awaitingBrokers = waiting;
            poll(waiting);
        }
        return waiting;
    }

    /**
     * The replication factor for an internal topic. During the grace period it assumes brokers that have yet to
     * register: one for each voter if this node is a voter, and otherwise the usual factor.
     */
    int internalTopicFactor() {
        return Math.min(
                USUAL_FACTOR,
                Math.max(registeredBrokers(), !isInGrace() ? 0 : config.isController() ? voters() : USUAL_FACTOR));
    }

    private void poll(CompletableFuture<Void> waiting) {
        loop.schedule(POLL_MS, () -> {
            if (hasEnoughBrokers()) {
                waiting.complete(null);
            } else {
                poll(waiting);
            }
        });
    }

    private boolean hasEnoughBrokers() {
        return !isInGrace()
                || given(BrokerSettings.DEFAULT_REPLICATION_FACTOR).isPresent()
                || registeredBrokers() >= Math.min(USUAL_FACTOR, voters());
    }

    private boolean isInGrace() {
        return loop.nowMs() - startedMs < GRACE_MS;
    }

    private int voters() {
        return Math.max(
                config.quorumVoters().size(), config.quorumBootstrapServers().size());
    }

    private int registeredBrokers() {
        return (int) image.get().brokers().stream()
                .filter(RegisteredBroker::takesReplicas)
                .count();
    }

    private <T> T valueOf(Setting<T> setting) {
        return given(setting).orElse(setting.defaultValue());
    }

    private <T> Optional<T> given(Setting<T> setting) {
        return config.isInFile(setting)
                ? Optional.of(config.get(setting))
                : Optional.ofNullable(controller.topicDefaults().get(setting.key()))
                        .map(setting::parse);
    }
}
