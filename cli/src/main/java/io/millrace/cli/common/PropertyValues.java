package io.millrace.cli.common;

import io.millrace.core.settings.files.PropertiesFile;
import io.millrace.security.ResolvedSettings;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Properties from an optional file, overridden by those on the command line. */
public final class PropertyValues {
    private final Map<String, String> values = new HashMap<>();
    private final Set<String> unread = new TreeSet<>();

    public PropertyValues(@Nullable Path file, Map<String, String> given) {
        if (file != null) {
            values.putAll(resolve(PropertiesFile.read(file)));
        }
        values.putAll(given);
        unread.addAll(values.keySet());
    }

    /** Resolves the variables of config providers, and leaves out the providers' own properties. */
    public static Map<String, String> resolve(Map<String, String> properties) {
        try {
            var resolved = new HashMap<>(new ResolvedSettings(properties).values());
            resolved.keySet().removeIf(ResolvedSettings::isProviderKey);
            return resolved;
        } catch (IllegalArgumentException e) {
            throw new CommandFailure(String.valueOf(e.getMessage()));
        }
    }

    public @Nullable String find(String key) {
        unread.remove(key);
        return values.get(key);
    }

    public String text(String key, String fallback) {
        String value = find(key);
        return value == null ? fallback : value;
    }

    /** Returns one of the choices, which are in lower case. */
    String choice(String key, String fallback, String... choices) {
        String value = text(key, fallback).strip().toLowerCase(Locale.ROOT);
        CommandFailure.require(
                Set.of(choices).contains(value),
                key + " must be " + String.join(" or ", choices) + ", not '" + value + "'");
        return value;
    }

    public boolean flag(String key, boolean fallback) {
        return choice(key, String.valueOf(fallback), "true", "false").equals("true");
    }

    /** Warns of the keys that were never read, so that a misspelt key is noticed. */
    public void warnOfUnread() {
        if (!unread.isEmpty()) {
            System.err.println("Warning: these properties have no effect: " + String.join(", ", unread));
        }
    }
}
