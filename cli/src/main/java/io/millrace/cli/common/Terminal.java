package io.millrace.cli.common;

/** Which streams a person is at. Java cannot ask for each one, so bin/millrace does. */
public final class Terminal {
    private static final String DESCRIPTORS = System.getProperty("millrace.terminals", "");

    private Terminal() {}

    public static boolean isStdin() {
        return DESCRIPTORS.contains("0");
    }

    public static boolean isStdout() {
        return DESCRIPTORS.contains("1");
    }

    public static boolean isStderr() {
        return DESCRIPTORS.contains("2");
    }
}
