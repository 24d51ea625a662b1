package io.millrace.metadata.ratis;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;

/** Reaches what Ratis keeps to itself, where it has no call for something that we need. */
final class Internals {
    private Internals() {}

    static Object field(Object owner, String name) {
        try {
            return requireNonNull(open(owner, name).get(owner));
        } catch (ReflectiveOperationException e) {
            throw missing(owner, name, e);
        }
    }

    static void replace(Object owner, String name, Object value) {
        try {
            open(owner, name).set(owner, value);
        } catch (ReflectiveOperationException e) {
            throw missing(owner, name, e);
        }
    }

    private static Field open(Object owner, String name) throws NoSuchFieldException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private static LinkageError missing(Object owner, String name, ReflectiveOperationException cause) {
        return new LinkageError("This release of Ratis has no " + name + " in " + owner.getClass(), cause);
    }
}
