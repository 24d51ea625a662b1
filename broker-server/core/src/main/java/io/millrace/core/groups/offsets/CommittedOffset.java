package io.millrace.core.groups.offsets;

import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.storage.TopicPartition;
import java.util.UUID;

/** A stored commit. There may be millions, so it is flat, and shares its topic's name and id with the image. */
public record CommittedOffset(
        String topic, UUID topicId, int partition, long offset, int leaderEpoch, String metadata, long commitTimeMs) {
    private static final int HEAP_BYTES = 56;

    public TopicPartition name() {
        return new TopicPartition(topic, partition);
    }

    /** With its place in a list. */
    long heapBytes() {
        return HEAP_BYTES + CoordinatorMemory.sizeOf(metadata);
    }
}
