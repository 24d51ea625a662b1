package io.millrace.common;

import java.util.Arrays;
import java.util.List;

/** Trims user input, and makes it safe to show in a one-line message. */
public final class Text {
    private static final int MAX_QUOTED_CHARS = 120;

    private Text() {}

    /** Also removes no-break spaces, zero-width spaces and byte order marks, which come with pasted text. */
    public static String strip(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isInvisible(text.charAt(start))) {
            start++;
        }
        while (start < end && isInvisible(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    public static List<String> splitAtCommas(String text) {
        return Arrays.stream(text.split(","))
                .map(Text::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** A quote inside the text is escaped, so that what follows it cannot pass for a part of the message. */
    public static String quote(String text) {
        return "'" + printable(text).replace("'", "\\u0027") + "'";
    }

    public static String printable(String text) {
        var shown = new StringBuilder();
        text.codePoints().limit(MAX_QUOTED_CHARS).forEach(character -> {
            if (character != ' ' && (isInvisible(character) || Character.isISOControl(character))) {
                shown.append(String.format("\\u%04x", character));
            } else {
                shown.appendCodePoint(character);
            }
        });
        return text.codePointCount(0, text.length()) > MAX_QUOTED_CHARS ? shown + "..." : shown.toString();
    }

    private static boolean isInvisible(int character) {
        return Character.isWhitespace(character)
                || Character.isSpaceChar(character)
                || Character.getType(character) == Character.FORMAT;
    }
}
