package io.millrace.cli.logging;

import java.util.HexFormat;

/** Escapes control characters, so that a user's text cannot pass for another line or steer a terminal. */
public final class OneLine {
    /** Unicode's line and paragraph separators, and its bidirectional controls. */
    private static final String BREAKS_OR_REORDERS =
            "\u2028\u2029\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069";

    private OneLine() {}

    public static String of(String text) {
        var line = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char character = text.charAt(i);
            if ((Character.isISOControl(character) && character != '\t')
                    || BREAKS_OR_REORDERS.indexOf(character) >= 0) {
                line.append("\\u").append(HexFormat.of().toHexDigits(character));
            } else {
                line.append(character);
            }
        }
        return line.toString();
    }
}
