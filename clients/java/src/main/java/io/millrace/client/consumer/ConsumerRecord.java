package io.millrace.client.consumer;

import io.millrace.client.Header;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record that has been read.
 *
 * @param timestamp in milliseconds since 1970
 * @param keyBytes the size of the serialized key, or -1 for null; likewise {@code valueBytes}
 */
public record ConsumerRecord<K, V>(
        String topic,
        int partition,
        long offset,
        int leaderEpoch,
        long timestamp,
        TimestampType timestampType,
        @Nullable K key,
        @Nullable V value,
        List<Header> headers,
        int keyBytes,
        int valueBytes) {

    public TopicPartition topicPartition() {
        return new TopicPartition(topic, partition);
    }

    /** What to commit once this record has been handled. */
    public OffsetAndMetadata nextOffset() {
        return new OffsetAndMetadata(offset + 1, leaderEpoch, "");
    }

    public ConsumerRecord<K, V> withValue(@Nullable V value) {
        return new ConsumerRecord<>(
                topic,
                partition,
                offset,
                leaderEpoch,
                timestamp,
                timestampType,
                key,
                value,
                headers,
                keyBytes,
                valueBytes);
    }
}
