package io.millrace.client.producer;

import io.millrace.client.MillraceException;
import org.jspecify.annotations.Nullable;

/** Is called once with a record's result. One partition's results come in the order of sending. */
@FunctionalInterface
public interface Callback {
    /** Exactly one of the two is null. */
    void onCompletion(@Nullable RecordMetadata written, @Nullable MillraceException failure);
}
