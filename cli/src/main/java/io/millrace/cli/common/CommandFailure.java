package io.millrace.cli.common;

/** Ends a command with one line on standard error, and no stack trace. */
public final class CommandFailure extends RuntimeException {
    public static final int FAILED = 1;

    /** A running node had a fatal error; a restart may help. EX_SOFTWARE in sysexits.h. */
    public static final int FATAL_FAULT = 70;

    /** A node cannot start until its settings, directories or ports are fixed. EX_CONFIG in sysexits.h. */
    public static final int CANNOT_START = 78;

    private final int exitCode;

    public CommandFailure(String message) {
        this(FAILED, message);
    }

    public CommandFailure(int exitCode, String message) {
        super(message);
        this.exitCode = exitCode;
    }

    /** Fails the command unless the condition holds. */
    public static void require(boolean condition, String message) {
        if (!condition) {
            throw new CommandFailure(message);
        }
    }

    public int exitCode() {
        return exitCode;
    }
}
