package io.millrace.metadata.image;

import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.pcollections.PVector;

/** A topic, with the configs that were set on it and its partitions in order. */
public record Topic(UUID id, String name, Map<String, String> configs, PVector<Partition> partitions) {
    public int partitionCount() {
        return partitions.size();
    }

    public @Nullable Partition partition(int index) {
        return index >= 0 && index < partitions.size() ? partitions.get(index) : null;
    }

    public int replicationFactor() {
        return partitions.get(0).target().size();
    }

    /** Replaces a partition, or adds the next one. */
    Topic with(int index, Partition partition) {
        var changed = index == partitions.size() ? partitions.plus(partition) : partitions.with(index, partition);
        return new Topic(id, name, configs, changed);
    }
}
