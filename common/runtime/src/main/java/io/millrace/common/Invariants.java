package io.millrace.common;

import java.util.function.Supplier;

/**
 * Checks that stay on in production. A broken invariant is a bug: on a loop it stops the node, before the bad state
 * reaches a client or the disk. Never use these for what a client, a peer or a file can get wrong.
 */
public final class Invariants {
    private Invariants() {}

    public static void check(boolean holds, String violation) {
        if (!holds) {
            throw new IllegalStateException("Broken invariant: " + violation);
        }
    }

    /** For a message with values in it, which is built only on failure. */
    public static void check(boolean holds, Supplier<String> violation) {
        if (!holds) {
            check(false, violation.get());
        }
    }
}
