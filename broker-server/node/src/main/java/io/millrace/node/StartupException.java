package io.millrace.node;

import java.nio.file.FileSystemException;

/** A node cannot be formatted or started. The message is one line that tells the operator why. */
public final class StartupException extends RuntimeException {
    StartupException(String message) {
        super(message);
    }

    StartupException(String message, Throwable cause) {
        super(message + ": " + describe(cause), cause);
    }

    /** A file system exception's message is only a path, so its name has to say what happened. */
    private static String describe(Throwable cause) {
        return cause instanceof FileSystemException || cause.getMessage() == null
                ? cause.toString()
                : cause.getMessage();
    }
}
