package io.millrace.metadata.image;

import java.util.UUID;

/** A partition of one incarnation of a topic. */
public record PartitionId(UUID topicId, int index) implements Comparable<PartitionId> {
    @Override
    public int compareTo(PartitionId other) {
        int byTopic = topicId.compareTo(other.topicId);
        return byTopic != 0 ? byTopic : Integer.compare(index, other.index);
    }
}
