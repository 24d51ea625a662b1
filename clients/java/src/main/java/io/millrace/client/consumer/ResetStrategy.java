package io.millrace.client.consumer;

import java.time.Duration;

/** How to find a position that is not known yet. */
sealed interface ResetStrategy {
    enum Fixed implements ResetStrategy {
        /** The group's committed offset, or failing that what {@code auto.offset.reset} says. */
        COMMITTED,
        EARLIEST,
        LATEST,
        NONE
    }

    /** The first record from this time on, or failing that the end. */
    record Time(long timestampMs) implements ResetStrategy {}

    /** The same, for the time that is {@code duration} before the lookup. */
    record Ago(Duration duration) implements ResetStrategy {}
}
