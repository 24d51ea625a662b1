package io.millrace.metadata.ratis.internal;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reaches what Ratis keeps to itself, where it has no call for something that we need. */
public final class RatisMember {
    private RatisMember() {}

    public static Object field(Object owner, String name) {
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

    /** The name must not be overloaded. */
    public static void call(Object owner, String name, @Nullable Object... arguments) {
        try {
            Method method = Arrays.stream(owner.getClass().getDeclaredMethods())
                    .filter(candidate -> candidate.getName().equals(name))
                    .findAny()
                    .orElseThrow(NoSuchMethodException::new);
            method.setAccessible(true);
            method.invoke(owner, arguments);
        } catch (InvocationTargetException e) {
            throw new IllegalStateException("Ratis failed in " + name, e.getCause());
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
