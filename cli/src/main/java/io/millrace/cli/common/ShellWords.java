package io.millrace.cli.common;

/** Quotes words for the shell, in commands that are printed for the user to paste. */
public final class ShellWords {
    private ShellWords() {}

    public static String quote(String word) {
        return word.matches("[\\w.,:=/@+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
