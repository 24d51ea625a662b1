package io.millrace.core;

import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.TransactionSettings;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.runtime.Loop;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Creates the coordinators' topics when they are first needed. */
final class InternalTopics {
    private static final int USUAL_FACTOR = 3;

    /** Nodes that start together register one by one, and the first must not take itself for the whole cluster. */
    private static final long GRACE_MS = 15_000;

    private final NodeConfig config;
    private final TopicAdmin topics;
    private final Supplier<ClusterImage> image;
    private final Loop loop;
    private final long startedMs;

    InternalTopics(NodeConfig config, TopicAdmin topics, Supplier<ClusterImage> image, Loop loop) {
        this.config = config;
        this.topics = topics;
        this.image = image;
        this.loop = loop;
        this.startedMs = loop.nowMs();
    }

    /** What the controller grows them to as brokers join. */
    static Map<String, Integer> factors(NodeConfig config) {
        return Map.of(
                InternalTopic.GROUPS,
                config.get(GroupSettings.TOPIC_REPLICATION_FACTOR).orElse(USUAL_FACTOR),
                InternalTopic.TRANSACTIONS,
                config.get(TransactionSettings.TOPIC_REPLICATION_FACTOR).orElse(USUAL_FACTOR));
    }

    CompletableFuture<Outcome<Topic>> create(InternalTopic topic) {
        int factor = topic.replicationFactor().orElse(Math.min(USUAL_FACTOR, expectedBrokers()));
        return topics.createOnce(new NewTopic(topic.name(), topic.partitions(), factor, List.of(), topic.configs()));
    }

    /** Where this voter is a broker too, the other voters probably are. A mere broker cannot tell. */
    private int expectedBrokers() {
        int registered = (int) image.get().brokers().stream()
                .filter(broker -> !broker.draining())
                .count();
        int voters = Math.max(
                config.quorumVoters().size(), config.quorumBootstrapServers().size());
        return loop.nowMs() - startedMs >= GRACE_MS
                ? registered
                : Math.max(registered, config.isController() ? voters : USUAL_FACTOR);
    }
}
