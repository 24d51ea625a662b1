package io.millrace.client.producer;

import io.millrace.client.MillraceException;
import org.jspecify.annotations.Nullable;

/** Hears once what became of a record. One partition's outcomes come in the order of sending. */
@FunctionalInterface
public interface Callback {
    /** Exactly one of the two is null. */
    void onCompletion(@Nullable RecordMetadata written, @Nullable MillraceException failure);
}
