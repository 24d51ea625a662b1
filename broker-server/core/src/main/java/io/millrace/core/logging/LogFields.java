package io.millrace.core.logging;

import java.util.Collection;
import java.util.HexFormat;
import java.util.function.BiConsumer;

/**
 * Builds a log line as one JSON object of bounded size. Besides what JSON demands, it escapes every character that breaks
 * or reorders a line, so the line is safe under any logging library.
 */
public final class LogFields {
    private static final int MAX_VALUE_CHARS = 300;
    private static final int MAX_LINE_CHARS = 8000;

    private final StringBuilder text = new StringBuilder("{");
    private final int maxChars;

    public LogFields() {
        this(MAX_LINE_CHARS);
    }

    /** A list takes no further item once the line has {@code maxChars}. */
    public LogFields(int maxChars) {
        this.maxChars = maxChars;
    }

    public LogFields add(String key, String value) {
        startField(key);
        appendString(value);
        return this;
    }

    public LogFields add(String key, long value) {
        startField(key).append(value);
        return this;
    }

    public LogFields add(String key, boolean value) {
        startField(key).append(value);
        return this;
    }

    /** Adds a list of objects. The number of items that do not fit follows as {@code KEY_omitted}. */
    public <T> LogFields addList(String key, Collection<T> items, BiConsumer<T, LogFields> writer) {
        startField(key).append('[');
        int written = 0;
        for (T item : items) {
            if (text.length() >= maxChars) {
                break;
            }
            text.append(written++ == 0 ? "{" : ",{");
            writer.accept(item, this);
            text.append('}');
        }
        text.append(']');
        return written == items.size() ? this : add(key + "_omitted", items.size() - written);
    }

    @Override
    public String toString() {
        return text + "}";
    }

    private StringBuilder startField(String key) {
        return text.append(text.charAt(text.length() - 1) == '{' ? "\"" : ",\"")
                .append(key)
                .append("\":");
    }

    private void appendString(String value) {
        text.append('"');
        value.codePoints().limit(MAX_VALUE_CHARS).forEach(this::appendCharacter);
        boolean isCut = value.length() > MAX_VALUE_CHARS && value.codePointCount(0, value.length()) > MAX_VALUE_CHARS;
        text.append(isCut ? "...\"" : "\"");
    }

    private void appendCharacter(int character) {
        switch (Character.getType(character)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR,
                    Character.SURROGATE -> {
                for (char unit : Character.toChars(character)) {
                    text.append("\\u").append(HexFormat.of().toHexDigits(unit));
                }
            }
            default ->
                text.append(character == '"' || character == '\\' ? "\\" : "").appendCodePoint(character);
        }
    }
}
