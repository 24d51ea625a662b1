package io.millrace.client.consumer;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sees every record before the application does, and every commit. Exceptions from it are logged and ignored. */
public interface ConsumerInterceptor<K, V> {
    /** Returns the record to hand on, or null to drop it. */
    default @Nullable ConsumerRecord<K, V> onConsume(ConsumerRecord<K, V> record) {
        return record;
    }

    /** Runs once offsets are stored, on another thread than the polling one. */
    default void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}
}
