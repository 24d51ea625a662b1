package io.millrace.core.settings.types;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The value that a setting has for one topic, broker or group, and where it came from.
 *
 * @param value null if there is none, or if it may be a secret
 * @param synonyms every value that is given for the setting, under any of its names, in order of precedence
 */
public record ConfigEntry(
        String name,
        @Nullable String value,
        Source source,
        DataType type,
        boolean readOnly,
        String documentation,
        List<Synonym> synonyms) {

    /** In order of precedence. */
    public enum Source {
        TOPIC,
        GROUP,
        /** Set on this broker while it runs. */
        BROKER,
        /** Set for all brokers while they run. */
        CLUSTER,
        /** The node's properties file. */
        FILE,
        DEFAULT,
        /** The level of a logger (KIP-412), which is no setting and has no synonyms. */
        LOGGER
    }

    public enum DataType {
        UNKNOWN,
        BOOLEAN,
        STRING,
        INT,
        SHORT,
        LONG,
        DOUBLE,
        LIST,
        PASSWORD;

        /** An unknown key might hold a secret. */
        public boolean isSensitive() {
            return this == UNKNOWN || this == PASSWORD;
        }
    }

    public record Synonym(String name, @Nullable String value, Source source) {}

    /** The entries with these names, or all of them if none is named. */
    public static List<ConfigEntry> named(List<ConfigEntry> entries, Collection<String> names) {
        Set<String> wanted = Set.copyOf(names);
        return entries.stream()
                .filter(entry -> wanted.isEmpty() || wanted.contains(entry.name()))
                .toList();
    }

    public boolean isSensitive() {
        return type.isSensitive();
    }

    /** The same entry with another default, unless a value is set. */
    public ConfigEntry withDefault(String text) {
        return source != Source.DEFAULT
                ? this
                : new ConfigEntry(
                        name, text, source, type, readOnly, documentation, List.of(new Synonym(name, text, source)));
    }
}
