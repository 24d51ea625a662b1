package io.millrace.cli.common;

/** Which standard streams are terminals. Java cannot test each one, so bin/millrace passes a system property. */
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
