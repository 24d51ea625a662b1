package io.millrace.core.settings;

/** One setting: its key, type, default and description. */
public final class Setting<T> {
    private final String key;
    private final ValueType<T> type;
    private final String defaultText;
    private final T defaultValue;
    private final String description;

    Setting(String key, ValueType<T> type, String defaultText, String description) {
        this(key, type, defaultText, type.parse(key, defaultText), description);
    }

    /** For a default that depends on the machine, which {@code defaultText} puts in words. */
    Setting(String key, ValueType<T> type, String defaultText, T defaultValue, String description) {
        this.key = key;
        this.type = type;
        this.defaultText = defaultText;
        this.defaultValue = defaultValue;
        this.description = description;
    }

    public String key() {
        return key;
    }

    public T defaultValue() {
        return defaultValue;
    }

    ValueType<T> type() {
        return type;
    }

    String defaultText() {
        return defaultText;
    }

    String description() {
        return description;
    }

    T parse(String text) {
        return type.parse(key, text);
    }

    @Override
    public String toString() {
        return key;
    }
}
