package io.millrace.security;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Properties that may hold secrets. A key with the prefix, which names a listener, wins over the plain one. */
public final class SecurityProperties {
    private final Map<String, String> values;
    private final String prefix;

    public SecurityProperties(Map<String, String> values, String prefix) {
        this.values = Map.copyOf(values);
        this.prefix = prefix;
    }

    /** Whether a key must not be shown: a line of a PEM key that has lost its backslash reads as a property name. */
    public static boolean mayBeSecret(String key) {
        return key.matches("[A-Za-z0-9+/]{16,}");
    }

    /** Null if the property is not set, or empty. */
    public @Nullable String find(String key) {
        String value = text(key, "");
        return value.isEmpty() ? null : value;
    }

    String text(String key, String fallback) {
        return values.getOrDefault(nameOf(key), fallback);
    }

    List<String> list(String key, String fallback) {
        return Stream.of(text(key, fallback).split(","))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** The key as the user wrote it. */
    public String nameOf(String key) {
        return values.containsKey(prefix + key) ? prefix + key : key;
    }

    /** The key with this listener's prefix. */
    public String ownName(String key) {
        return prefix + key;
    }

    public IllegalArgumentException invalid(String key, String problem) {
        return new IllegalArgumentException(nameOf(key) + " " + problem);
    }
}
