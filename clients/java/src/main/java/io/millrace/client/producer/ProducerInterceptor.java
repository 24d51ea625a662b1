package io.millrace.client.producer;

import io.millrace.client.MillraceException;
import org.jspecify.annotations.Nullable;

/** Sees every record on its way out, and every outcome. Must be thread-safe. What it throws is logged and passed over. */
public interface ProducerInterceptor<K, V> {
    /** Runs before serializing. The record that it returns is the one sent. */
    default ProducerRecord<K, V> onSend(ProducerRecord<K, V> record) {
        return record;
    }

    /** Runs before the record's own callback. Exactly one of the two is null. */
    default void onAcknowledgement(@Nullable RecordMetadata written, @Nullable MillraceException failure) {}
}
