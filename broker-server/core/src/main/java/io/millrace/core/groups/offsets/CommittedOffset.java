package io.millrace.core.groups.offsets;

import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.storage.TopicPartition;
import java.util.UUID;

/**
 * A committed offset. There may be millions, so it is flat, and shares its topic's name and id with the cluster image.
 */
public record CommittedOffset(
        String topic, UUID topicId, int partition, long offset, int leaderEpoch, String metadata, long commitTimeMs) {
    private static final int HEAP_BYTES = 56;

    public TopicPartition name() {
        return new TopicPartition(topic, partition);
    }

    /** Includes the reference to it in its group's list. */
    long heapBytes() {
        return HEAP_BYTES + CoordinatorMemory.sizeOf(metadata);
    }
}
