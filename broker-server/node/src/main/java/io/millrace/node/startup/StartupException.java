package io.millrace.node.startup;

import com.google.common.base.Throwables;
import io.millrace.core.settings.ListenerConfig;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;

/** A node cannot be formatted or started. The message is one line that tells the operator why. */
public final class StartupException extends RuntimeException {
    public StartupException(String message) {
        super(message);
    }

    public StartupException(String message, Throwable cause) {
        super(message + ": " + describe(cause) + remedyFor(Throwables.getRootCause(cause)), cause);
    }

    public static StartupException cannotListen(ListenerConfig listener, Throwable cause) {
        return new StartupException(
                "Cannot listen on " + ConfiguredVoters.address(listener.bind()) + ", which listeners names",
                Throwables.getRootCause(cause));
    }

    /** The JDK and Netty tell these errors apart only by the operating system's message. */
    private static String remedyFor(Throwable root) {
        String words = String.valueOf(root.getMessage());
        String user = System.getProperty("user.name");
        if (words.contains("Address already in use")) {
            return "; stop the process that has the port, or choose another";
        }
        if (words.contains("Cannot assign requested address")) {
            return "; give an address of this machine, or leave the host empty for all of them";
        }
        if (words.contains("Read-only file system")) {
            return "; choose a writable directory, or under systemd add this one to the unit's ReadWritePaths";
        }
        if (root instanceof AccessDeniedException) {
            return "; give the directory to the user " + user + " with chown -R, or choose another";
        }
        return words.contains("bind") && words.contains("Permission denied") ? "; choose a port above 1023" : "";
    }

    /** A file system exception's message may be only a path, so its class name has to say what happened. */
    private static String describe(Throwable cause) {
        if (cause instanceof AccessDeniedException denied) {
            return "no permission for " + denied.getFile();
        }
        if (cause instanceof FileSystemException refused && refused.getReason() != null) {
            return String.valueOf(refused.getMessage());
        }
        return cause instanceof FileSystemException || cause.getMessage() == null
                ? cause.toString()
                : cause.getMessage();
    }
}
