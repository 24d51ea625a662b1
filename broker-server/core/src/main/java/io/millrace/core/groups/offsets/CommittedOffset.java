package io.millrace.core.groups.offsets;

import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.storage.TopicPartition;
import java.util.UUID;

/**
 * A committed offset. There may be millions, so it is flat, and shares its topic's name and id with the cluster image.
 *
 * @param expireTimeMs when the retention time that the commit asked for ends, or {@link #NO_EXPIRE_TIME}
 */
public record CommittedOffset(
        String topic,
        UUID topicId,
        int partition,
        long offset,
        int leaderEpoch,
        String metadata,
        long commitTimeMs,
        long expireTimeMs) {
    static final long NO_EXPIRE_TIME = -1;

    /** In place of an expire time, which saves a field: a link has copied the offset, and no client here has committed it. */
    static final long COPIED = -2;

    private static final int HEAP_BYTES = 64;

    public TopicPartition name() {
        return new TopicPartition(topic, partition);
    }

    boolean hasExpireTime() {
        return expireTimeMs >= 0;
    }

    boolean isCopied() {
        return expireTimeMs == COPIED;
    }

    /** Includes the reference to it in its group's list. */
    long heapBytes() {
        return HEAP_BYTES + CoordinatorMemory.sizeOf(metadata);
    }
}
