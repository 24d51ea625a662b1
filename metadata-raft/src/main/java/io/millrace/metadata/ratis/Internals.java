package io.millrace.metadata.ratis;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;

/** Reads what Ratis keeps to itself, where it has no call for something that we need. */
final class Internals {
    private Internals() {}

    static Object field(Object owner, String name) {
        try {
            Field field = owner.getClass().getDeclaredField(name);
            field.setAccessible(true);
            return requireNonNull(field.get(owner));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This release of Ratis has no " + name + " in " + owner.getClass(), e);
        }
    }
}
