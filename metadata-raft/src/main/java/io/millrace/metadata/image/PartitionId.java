package io.millrace.metadata.image;

import java.util.UUID;

/** A partition, by topic id (KIP-516), so that a topic that is recreated has different partitions. */
public record PartitionId(UUID topicId, int index) implements Comparable<PartitionId> {
    @Override
    public int compareTo(PartitionId other) {
        int byTopic = topicId.compareTo(other.topicId);
        return byTopic != 0 ? byTopic : Integer.compare(index, other.index);
    }
}
