package io.millrace.core.coordinator;

import io.millrace.core.metadata.TopicNames;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * The coordinators of one broker, by internal topic. It passes cluster images and transaction markers on to them, and
 * reports their topics and memory, so that the broker treats all coordinators alike. Thread-safe.
 */
public final class CoordinatorRegistry {
    private final Map<String, CoordinatorRuntime<?>> byTopic = new ConcurrentSkipListMap<>();

    /**
     * Call it before the first image.
     *
     * @throws IllegalArgumentException if the coordinator's topic is taken or is not {@link TopicNames#isInternal
     *     internal}, or if all coordinators together could load more state than the heap holds
     */
    public <C extends Coordinator> C register(C coordinator) {
        CoordinatorRuntime<?> runtime = coordinator.runtime();
        String topic = runtime.definition().name();
        long loadableBytes = runtime.memory().maxLoadableBytes()
                + memory().stream()
                        .mapToLong(CoordinatorMemory::maxLoadableBytes)
                        .sum();
        if (!TopicNames.isInternal(topic)) {
            throw new IllegalArgumentException("Clients could write to " + topic + ": add it to TopicNames.INTERNAL");
        }
        if (loadableBytes > Runtime.getRuntime().maxMemory()) {
            throw new IllegalArgumentException(
                    "With " + topic + ", the coordinators could load more than the heap holds");
        }
        if (byTopic.putIfAbsent(topic, runtime) != null) {
            throw new IllegalArgumentException(topic + " has a coordinator already");
        }
        return coordinator;
    }

    /** Call it after the replicas have been given the image, and on the same thread. */
    public void onImage(ClusterImage image, @Nullable MetadataChange change) {
        byTopic.values().forEach(runtime -> runtime.onImage(image, change));
    }

    /** Call it on the partition's shard, straight after appending the marker. */
    public void onMarker(TopicPartition partition, Marker marker) {
        CoordinatorRuntime<?> runtime = byTopic.get(partition.topic());
        if (runtime != null) {
            runtime.onMarker(partition.partition(), marker);
        }
    }

    /** In order of name. */
    public List<InternalTopic> topics() {
        return byTopic.values().stream().map(CoordinatorRuntime::definition).toList();
    }

    /** In the order of {@link #topics}. */
    public List<CoordinatorMemory> memory() {
        return byTopic.values().stream().map(CoordinatorRuntime::memory).toList();
    }
}
