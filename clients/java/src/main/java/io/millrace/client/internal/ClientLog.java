package io.millrace.client.internal;

/** The clients log through the JDK, so that they force no library on an application. */
public final class ClientLog {
    private static final System.Logger LOGGER = System.getLogger("io.millrace.client");

    private ClientLog() {}

    public static void warn(String message) {
        LOGGER.log(System.Logger.Level.WARNING, message);
    }

    /** For an exception from application code, when there is no caller to throw it to. */
    public static void warn(String message, Throwable cause) {
        LOGGER.log(System.Logger.Level.WARNING, message, cause);
    }
}
