package io.millrace.client.producer;

import io.millrace.client.MillraceException;
import org.jspecify.annotations.Nullable;

/**
 * Sees every record before it is sent, and every result. Must be thread-safe. Its exceptions are logged and ignored.
 */
public interface ProducerInterceptor<K, V> {
    /** Runs before serializing. The record that it returns is the one sent. */
    default ProducerRecord<K, V> onSend(ProducerRecord<K, V> record) {
        return record;
    }

    /** Runs before the record's own callback. Exactly one of the two is null. */
    default void onAcknowledgement(@Nullable RecordMetadata written, @Nullable MillraceException failure) {}
}
