package io.millrace.core.stats;

import io.millrace.common.ConcurrentMaps;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Topic;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The traffic of the partitions that this broker leads or has led, in all and by topic. Thread-safe. */
public final class TopicStats {
    public record TopicTotal(Topic topic, Traffic traffic) {}

    private final TrafficCounter all = new TrafficCounter();
    /** By topic id, so that a topic does not inherit the counts of a deleted one with its name. */
    private final Map<UUID, TrafficCounter> byTopic = new ConcurrentHashMap<>();

    TopicStats() {}

    /** For a batch that has been acknowledged. */
    public void onProduced(UUID topicId, int records, int bytes) {
        all.onProduced(records, bytes);
        counterOf(topicId).onProduced(records, bytes);
    }

    /** For batches that go to a client. Replication does not count. */
    public void onFetched(UUID topicId, int records, int bytes) {
        all.onFetched(records, bytes);
        counterOf(topicId).onFetched(records, bytes);
    }

    /** Deleted topics included. */
    public Traffic total() {
        return all.sum();
    }

    /** The image's topics that have had traffic. */
    public Stream<TopicTotal> in(ClusterImage image) {
        return byTopic.entrySet().stream()
                .flatMap(entry -> Stream.ofNullable(image.topic(entry.getKey()))
                        .map(topic -> new TopicTotal(topic, entry.getValue().sum())));
    }

    /** Drops the counters of deleted topics. One that a late response creates again goes with the next deletion. */
    public void onImage(ClusterImage image, @Nullable MetadataChange change) {
        if (change == null || change.records().stream().anyMatch(MetadataRecord.TopicDeleted.class::isInstance)) {
            byTopic.keySet().removeIf(id -> image.topic(id) == null);
        }
    }

    private TrafficCounter counterOf(UUID topicId) {
        return ConcurrentMaps.getOrCompute(byTopic, topicId, id -> new TrafficCounter());
    }
}
