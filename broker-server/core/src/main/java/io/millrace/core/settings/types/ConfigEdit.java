package io.millrace.core.settings.types;

import org.jspecify.annotations.Nullable;

/** A change to one setting. Only a deletion needs no value. */
public record ConfigEdit(
        String name, Operation operation, @Nullable String value) {
    public enum Operation {
        SET,
        /** Goes back to the inherited value. */
        DELETE,
        /** Adds comma-separated items to a list. */
        APPEND,
        /** Removes comma-separated items from a list. */
        SUBTRACT
    }
}
