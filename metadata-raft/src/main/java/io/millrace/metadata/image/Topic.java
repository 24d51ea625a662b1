package io.millrace.metadata.image;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A topic, with the configs that were set on it and its partitions in order. */
public record Topic(UUID id, String name, Map<String, String> configs, List<Partition> partitions) {
    public int partitionCount() {
        return partitions.size();
    }

    public @Nullable Partition partition(int index) {
        return index >= 0 && index < partitions.size() ? partitions.get(index) : null;
    }

    public int replicationFactor() {
        return partitions.get(0).target().size();
    }

    /** The partitions of which that broker has a replica. */
    public List<Integer> indexesOn(Integer brokerId) {
        var indexes = new ArrayList<Integer>();
        for (int index = 0; index < partitions.size(); index++) {
            if (partitions.get(index).replicas().contains(brokerId)) {
                indexes.add(index);
            }
        }
        return indexes;
    }

    /** Replaces a partition, or adds the next one. */
    Topic with(int index, Partition partition) {
        return new Topic(id, name, configs, ChunkedList.copyOf(partitions).with(index, partition));
    }
}
