package io.millrace.security;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Properties that may hold secrets. A key with the prefix, which names a listener, wins over the plain one. */
public final class SecurityProperties {
    private final Map<String, String> values;
    private final String prefix;
    private final String mechanismPrefix;

    public SecurityProperties(Map<String, String> values, String prefix) {
        this(values, prefix, prefix);
    }

    private SecurityProperties(Map<String, String> values, String prefix, String mechanismPrefix) {
        this.values = Map.copyOf(values);
        this.prefix = prefix;
        this.mechanismPrefix = mechanismPrefix;
    }

    /** The same properties, in which {@code listener.name.NAME.MECHANISM.KEY} wins over both other forms. */
    public SecurityProperties forMechanism(SaslMechanism mechanism) {
        return new SecurityProperties(
                values, prefix, prefix + mechanism.toString().toLowerCase(Locale.ROOT) + ".");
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

    public long wholeNumber(String key, long fallback) {
        String text = find(key);
        try {
            long value = text == null ? fallback : Long.parseLong(text.strip());
            if (value >= 0) {
                return value;
            }
        } catch (NumberFormatException e) {
            // Refused below.
        }
        throw invalid(key, "must be a whole number, at least 0");
    }

    double ratio(String key, double fallback) {
        String text = find(key);
        try {
            double value = text == null ? fallback : Double.parseDouble(text);
            if (value >= 0 && value <= 1) {
                return value;
            }
        } catch (NumberFormatException e) {
            // Refused below.
        }
        throw invalid(key, "must be a number from 0 to 1");
    }

    public boolean isTrue(String key) {
        return Boolean.parseBoolean(text(key, "").strip());
    }

    String text(String key, String fallback) {
        return values.getOrDefault(nameOf(key), fallback);
    }

    public List<String> list(String key, String fallback) {
        return Stream.of(text(key, fallback).split(","))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** The key as the user wrote it. */
    public String nameOf(String key) {
        if (!values.getOrDefault(mechanismPrefix + key, "").isEmpty()) {
            return mechanismPrefix + key;
        }
        return values.containsKey(prefix + key) ? prefix + key : key;
    }

    /** The key with this listener's prefix, and the mechanism's if there is one. */
    public String ownName(String key) {
        return mechanismPrefix + key;
    }

    public IllegalArgumentException invalid(String key, String problem) {
        return new IllegalArgumentException(nameOf(key) + " " + problem);
    }
}
