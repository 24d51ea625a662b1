package io.millrace.cli.logging;

import java.util.HexFormat;

/** Escapes control characters, so that a user's text cannot pass for another line or steer a terminal. */
public final class OneLine {
    private OneLine() {}

    public static String of(String text) {
        var line = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char character = text.charAt(i);
            if (Character.isISOControl(character) && character != '\t') {
                line.append("\\u").append(HexFormat.of().toHexDigits(character));
            } else {
                line.append(character);
            }
        }
        return line.toString();
    }
}
