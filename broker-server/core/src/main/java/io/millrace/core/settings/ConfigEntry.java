package io.millrace.core.settings;

/** The value that a setting has for one topic, and where it came from. */
public record ConfigEntry(String name, String value, Source source) {
    public enum Source {
        TOPIC,
        BROKER,
        DEFAULT
    }
}
