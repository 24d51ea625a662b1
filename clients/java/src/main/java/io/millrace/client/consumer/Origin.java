package io.millrace.client.consumer;

import java.time.Duration;

/** How to find a position that is not known yet. */
sealed interface Origin {
    enum Fixed implements Origin {
        /** The group's commit, or failing that what {@code auto.offset.reset} says. */
        COMMITTED,
        EARLIEST,
        LATEST,
        NOWHERE
    }

    /** The first record from this time on, or failing that the end. */
    record Time(long timestampMs) implements Origin {}

    /** The same, for a time that is so long before the look-up. */
    record Ago(Duration duration) implements Origin {}
}
