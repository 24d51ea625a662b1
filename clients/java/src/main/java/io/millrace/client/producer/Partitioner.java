package io.millrace.client.producer;

import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Chooses the partition of each record that names none. Must be thread-safe. */
@FunctionalInterface
public interface Partitioner<K, V> {
    /** Returns a number from 0 to {@code partitionCount - 1}. The key's bytes are null if the key is. */
    int partition(ProducerRecord<K, V> record, byte @Nullable [] keyBytes, int partitionCount);

    /** Assigns each topic's records to its partitions in turn, whatever their keys. */
    static <K, V> Partitioner<K, V> roundRobin() {
        var turns = new ConcurrentHashMap<String, AtomicLong>();
        return (record, keyBytes, partitionCount) -> Math.floorMod(
                turns.computeIfAbsent(record.topic(), topic -> new AtomicLong()).getAndIncrement(), partitionCount);
    }
}
