package io.millrace.client.producer;

import io.millrace.client.TopicPartition;

/**
 * Where a record was written.
 *
 * @param timestamp the record's own, or the leader's if the topic's {@code message.timestamp.type} is LogAppendTime
 */
public record RecordMetadata(String topic, int partition, long offset, long timestamp) {
    public TopicPartition topicPartition() {
        return new TopicPartition(topic, partition);
    }
}
