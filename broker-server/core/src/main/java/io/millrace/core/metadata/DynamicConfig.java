package io.millrace.core.metadata;

import io.millrace.common.ConcurrentMaps;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.CleanerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.TopicConfig;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord.ConfigsChanged;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.CleanerLimits;
import io.millrace.replication.ReplicaSettings;
import io.millrace.storage.segment.LogSettings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Applies dynamic configs from each image, and parses each distinct set of topic configs only once. */
public final class DynamicConfig implements ConfigCache {
    private static final int MAX_CACHED = 10_000;

    /** The cache is replaced together with the node's settings, since its entries were derived from them. */
    private record Snapshot(NodeConfig node, Map<Map<String, String>, TopicConfig> cache) {
        Snapshot(NodeConfig node) {
            this(node, new ConcurrentHashMap<>());
        }
    }

    private final List<Consumer<NodeConfig>> watchers = new CopyOnWriteArrayList<>();
    private volatile Snapshot snapshot;

    public DynamicConfig(NodeConfig node) {
        this.snapshot = new Snapshot(node);
    }

    @Override
    public NodeConfig node() {
        return snapshot.node();
    }

    @Override
    public TopicConfig effectiveFor(Topic topic) {
        return of(topic).effectiveFor(topic);
    }

    @Override
    public void watch(Consumer<NodeConfig> watcher) {
        watchers.add(watcher);
    }

    /** Puts an image's configs into effect, and gives the topics whose settings may have changed. */
    public Collection<Topic> apply(ClusterImage image, @Nullable MetadataChange change) {
        NodeConfig before = node();
        NodeConfig after = before.overriddenBy(
                image.configs(ConfigResource.broker(before.nodeId())), image.configs(ConfigResource.CLUSTER));
        if (!after.equals(before)) {
            snapshot = new Snapshot(after);
            watchers.forEach(watcher -> watcher.accept(after));
            return image.topics();
        }
        return change == null ? image.topics() : alteredBy(change, image);
    }

    public TopicConfig of(Topic topic) {
        Snapshot now = snapshot;
        if (now.cache().size() > MAX_CACHED) {
            now.cache().clear();
        }
        return ConcurrentMaps.getOrCompute(now.cache(), topic.configs(), now.node()::topicConfig);
    }

    public ReplicaSettings forReplicas(Topic topic) {
        TopicConfig config = of(topic);
        var log = new LogSettings(
                config.segmentBytes(),
                config.segmentMs(),
                config.segmentJitterMs(),
                config.indexIntervalBytes(),
                node().get(BrokerSettings.PRODUCER_ID_EXPIRATION_MS),
                config.fileDeleteDelayMs());
        return new ReplicaSettings(
                log, config.cleanupPolicy(), config.tiering(), config.flushMessages(), config.flushMs());
    }

    public CleanerLimits cleanerLimits() {
        NodeConfig node = node();
        return new CleanerLimits(
                node.get(CleanerSettings.RETENTION_CHECK_INTERVAL_MS),
                node.get(CleanerSettings.ENABLE) && node.get(CleanerSettings.THREADS) > 0,
                node.get(CleanerSettings.THREADS),
                node.get(CleanerSettings.BACKOFF_MS),
                node.get(CleanerSettings.DEDUPE_BUFFER_SIZE),
                node.get(CleanerSettings.IO_MAX_BYTES_PER_SECOND),
                node.get(CleanerSettings.SCRUB_INTERVAL_MS),
                node.get(CleanerSettings.SCRUB_MAX_BYTES_PER_SECOND));
    }

    private static List<Topic> alteredBy(MetadataChange change, ClusterImage image) {
        var topics = new ArrayList<Topic>();
        for (var record : change.records()) {
            if (record instanceof ConfigsChanged changed && changed.resource().type() == ConfigResource.Type.TOPIC) {
                Topic topic = image.topic(changed.resource().name());
                if (topic != null) {
                    topics.add(topic);
                }
            }
        }
        return topics;
    }
}
