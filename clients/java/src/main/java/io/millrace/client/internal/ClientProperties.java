package io.millrace.client.internal;

import static java.util.Objects.requireNonNullElse;

import io.millrace.security.ResolvedSettings;
import io.millrace.security.SecurityProperties;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a client's properties. A bad value throws {@link IllegalArgumentException}, which names the property. */
public final class ClientProperties {
    private final Map<String, String> values;
    private final Set<String> unread;

    private ClientProperties(Map<String, String> values) {
        this.values = values;
        this.unread = new TreeSet<>(values.keySet());
        unread.removeIf(ResolvedSettings::isProviderKey);
    }

    /** Resolves the variables of config providers, and builds a client. No failure shows a value from a provider. */
    public static <T> T build(Map<String, Object> given, Function<ClientProperties, T> builder) {
        var resolved = new ResolvedSettings(given.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, each -> textOf(each.getValue()))));
        try {
            return builder.apply(new ClientProperties(resolved.values()));
        } catch (IllegalArgumentException e) {
            // The cause is dropped, since its message may show the value too.
            throw resolved.resolvedKeys().isEmpty()
                    ? e
                    : new IllegalArgumentException(resolved.hideIn(String.valueOf(e.getMessage())));
        }
    }

    public static void require(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }

    public boolean has(String name) {
        return values.containsKey(name);
    }

    public String text(String name, String fallback) {
        unread.remove(name);
        return textOf(values.getOrDefault(name, fallback));
    }

    Map<String, String> texts(Predicate<String> isWanted) {
        return values.keySet().stream()
                .filter(isWanted)
                .collect(Collectors.toMap(name -> name, name -> text(name, "")));
    }

    /** Returns one of the choices, which are in lower case. */
    public String choice(String name, String fallback, String... choices) {
        String value = text(name, fallback).toLowerCase(Locale.ROOT);
        require(
                List.of(choices).contains(value),
                name + " must be " + String.join(" or ", choices) + ", not '" + value + "'");
        return value;
    }

    public <E extends Enum<E>> E choice(String name, E fallback) {
        String[] choices = Stream.of(fallback.getDeclaringClass().getEnumConstants())
                .map(each -> each.name().toLowerCase(Locale.ROOT))
                .toArray(String[]::new);
        return Enum.valueOf(
                fallback.getDeclaringClass(),
                choice(name, fallback.name(), choices).toUpperCase(Locale.ROOT));
    }

    public boolean flag(String name, boolean fallback) {
        return choice(name, String.valueOf(fallback), "true", "false").equals("true");
    }

    long longFrom(long least, String name, long fallback) {
        String value = text(name, String.valueOf(fallback));
        String message = name + " must be a whole number from " + least + ", not '" + value + "'";
        try {
            long number = Long.parseLong(value);
            require(number >= least, message);
            return number;
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(message, e);
        }
    }

    /** A larger value counts as the largest int: people write Long.MAX_VALUE for "no limit". */
    public int intFrom(int least, String name, int fallback) {
        return (int) Math.min(longFrom(least, name, fallback), Integer.MAX_VALUE);
    }

    public List<String> list(String name) {
        return Stream.of(text(name, "").split(","))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** An instance of each class that the property lists. */
    public <T> List<T> instances(String name, Class<T> type) {
        return list(name).stream()
                .map(className -> instantiate(name, className, type))
                .toList();
    }

    /** Makes an instance of a class that the property names. */
    public static <T> T instantiate(String name, String className, Class<T> type) {
        ClassLoader loader = requireNonNullElse(Thread.currentThread().getContextClassLoader(), type.getClassLoader());
        try {
            return Class.forName(className, false, loader)
                    .asSubclass(type)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException | ClassCastException e) {
            throw new IllegalArgumentException(
                    name + " must name a public class that implements " + type.getName()
                            + " and has a constructor without parameters, not " + className,
                    e);
        }
    }

    /** Warns of the properties that were never read, so that a misspelt one is noticed. */
    public void warnOfUnread() {
        if (!unread.isEmpty()) {
            ClientLog.warn("These properties have no effect: "
                    + unread.stream()
                            .map(name ->
                                    SecurityProperties.mayBeSecret(name) ? "(a line that may be part of a key)" : name)
                            .distinct()
                            .collect(Collectors.joining(", ")));
        }
    }

    private static String textOf(Object value) {
        if (value instanceof Collection<?> items) {
            return items.stream().map(ClientProperties::textOf).collect(Collectors.joining(","));
        }
        return value instanceof Class<?> type
                ? type.getName()
                : value.toString().strip();
    }
}
