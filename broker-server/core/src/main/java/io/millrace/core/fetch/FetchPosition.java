package io.millrace.core.fetch;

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
    public TopicPartition name() {
        return new TopicPartition(topic.name(), partition);
    }
}
