package io.millrace.core.settings.types;

/** One setting: its key, type, default and description. */
public final class Setting<T> {
    public static final String NO_EFFECT = "Accepted, with no effect.";

    private final String key;
    private final ValueType<T> type;
    private final String defaultText;
    private final T defaultValue;
    private final String description;
    private final boolean dynamic;

    public Setting(String key, ValueType<T> type, String defaultText, String description) {
        this(key, type, defaultText, type.parse(key, defaultText), description);
    }

    /** For a default that depends on the machine, which {@code defaultText} puts in words. */
    public Setting(String key, ValueType<T> type, String defaultText, T defaultValue, String description) {
        this(key, type, defaultText, defaultValue, description, false);
    }

    public Setting(
            String key, ValueType<T> type, String defaultText, T defaultValue, String description, boolean dynamic) {
        this.dynamic = dynamic;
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

    public ValueType<T> type() {
        return type;
    }

    public String defaultText() {
        return defaultText;
    }

    public String description() {
        return description;
    }

    /** Whether a node's setting can be changed while the broker runs. */
    public boolean isDynamic() {
        return dynamic;
    }

    public T parse(String text) {
        return type.parse(key, text);
    }

    @Override
    public String toString() {
        return key;
    }
}
