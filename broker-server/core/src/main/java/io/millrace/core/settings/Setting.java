package io.millrace.core.settings;

/** One setting: its key, type, default and description. */
public final class Setting<T> {
    static final String NO_EFFECT = "Accepted, with no effect.";

    private final String key;
    private final ValueType<T> type;
    private final String defaultText;
    private final T defaultValue;
    private final String description;
    private final boolean dynamic;

    Setting(String key, ValueType<T> type, String defaultText, String description) {
        this(key, type, defaultText, type.parse(key, defaultText), description);
    }

    /** For a default that depends on the machine, which {@code defaultText} puts in words. */
    Setting(String key, ValueType<T> type, String defaultText, T defaultValue, String description) {
        this(key, type, defaultText, defaultValue, description, false);
    }

    Setting(String key, ValueType<T> type, String defaultText, T defaultValue, String description, boolean dynamic) {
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

    ValueType<T> type() {
        return type;
    }

    String defaultText() {
        return defaultText;
    }

    String description() {
        return description;
    }

    /** Whether a node's setting can be changed while the broker runs. */
    boolean isDynamic() {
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
