package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.Header;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A record to write.
 *
 * @param partition null leaves the choice to the producer
 * @param timestamp in milliseconds since 1970; null stands for the time of sending
 * @param value null is a tombstone
 */
public record ProducerRecord<K, V>(
        String topic,
        @Nullable Integer partition,
        @Nullable Long timestamp,
        @Nullable K key,
        @Nullable V value,
        List<Header> headers) {
    public ProducerRecord {
        requireNonNull(topic, "topic");
        headers = List.copyOf(headers);
        if (partition != null && partition < 0) {
            throw new IllegalArgumentException("A partition's number cannot be negative, as " + partition + " is");
        }
        if (timestamp != null && timestamp < 0) {
            throw new IllegalArgumentException("A timestamp cannot be negative, as " + timestamp + " is");
        }
    }

    public static <K, V> ProducerRecord<K, V> of(String topic, @Nullable V value) {
        return new ProducerRecord<>(topic, null, null, null, value, List.of());
    }

    public static <K, V> ProducerRecord<K, V> of(String topic, @Nullable K key, @Nullable V value) {
        return new ProducerRecord<>(topic, null, null, key, value, List.of());
    }

    public ProducerRecord<K, V> withPartition(int partition) {
        return new ProducerRecord<>(topic, partition, timestamp, key, value, headers);
    }

    public ProducerRecord<K, V> withTimestamp(long timestamp) {
        return new ProducerRecord<>(topic, partition, timestamp, key, value, headers);
    }

    /** A copy with one more header, after the others. */
    public ProducerRecord<K, V> withHeader(Header header) {
        return new ProducerRecord<>(
                topic,
                partition,
                timestamp,
                key,
                value,
                Stream.concat(headers.stream(), Stream.of(header)).toList());
    }
}
