package io.millrace.core;

import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.CleanerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.TopicConfig;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.CleanerLimits;
import io.millrace.replication.ReplicaSettings;
import io.millrace.storage.LogSettings;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The settings in force for each topic, parsed once for each distinct set of configs. */
final class TopicConfigs {
    private static final int MAX_CACHED = 10_000;

    private final NodeConfig node;
    private final Map<Map<String, String>, TopicConfig> cache = new ConcurrentHashMap<>();

    TopicConfigs(NodeConfig node) {
        this.node = node;
    }

    TopicConfig of(Topic topic) {
        if (cache.size() > MAX_CACHED) {
            cache.clear();
        }
        return cache.computeIfAbsent(topic.configs(), node::topicConfig);
    }

    ReplicaSettings forReplicas(Topic topic) {
        TopicConfig config = of(topic);
        var log = new LogSettings(
                config.segmentBytes(),
                config.segmentMs(),
                config.indexIntervalBytes(),
                node.get(BrokerSettings.PRODUCER_ID_EXPIRATION_MS));
        return new ReplicaSettings(log, config.cleanupPolicy(), config.flushMessages(), config.flushMs());
    }

    CleanerLimits cleanerLimits() {
        return new CleanerLimits(
                node.get(CleanerSettings.RETENTION_CHECK_INTERVAL_MS),
                node.get(CleanerSettings.ENABLE),
                node.get(CleanerSettings.BACKOFF_MS),
                node.get(CleanerSettings.DEDUPE_BUFFER_SIZE));
    }
}
