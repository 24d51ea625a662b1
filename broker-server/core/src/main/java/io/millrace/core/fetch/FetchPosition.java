package io.millrace.core.fetch;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;

/**
 * Where to read in one partition.
 *
 * @param leaderEpoch the leader epoch that the client believes is current, or -1
 * @param lastFetchedEpoch the leader epoch of the record before {@code offset}, or -1; it reveals a truncation
 *     (KIP-595)
 */
public record FetchPosition(
        Topic topic, int partition, int leaderEpoch, long offset, int lastFetchedEpoch, int maxBytes) {
    public PartitionId id() {
        return new PartitionId(topic.id(), partition);
    }

    /** Like {@code equals}, without comparing all the topic's partitions: a {@link Topic} is replaced when it changes. */
    @SuppressWarnings("ReferenceEquality")
    boolean isSameAs(FetchPosition other) {
        return topic == other.topic
                && partition == other.partition
                && leaderEpoch == other.leaderEpoch
                && offset == other.offset
                && lastFetchedEpoch == other.lastFetchedEpoch
                && maxBytes == other.maxBytes;
    }

    /** The most that the partition counts towards {@code fetch.min.bytes}. Even with no room, it may get one batch. */
    int fullBytes() {
        return Math.max(1, maxBytes);
    }

    public TopicPartition name() {
        return new TopicPartition(topic.name(), partition);
    }
}
