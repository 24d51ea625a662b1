package io.millrace.cli.common;

/** For commands that are printed to be pasted. */
public final class ShellWords {
    private ShellWords() {}

    public static String quote(String word) {
        return word.matches("[\\w.,:=/@+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
