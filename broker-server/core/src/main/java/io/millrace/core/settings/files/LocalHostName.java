package io.millrace.core.settings.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** This machine's host name. The JDK would wait for DNS, and gives no name at all if it does not resolve. */
public final class LocalHostName {
    private LocalHostName() {}

    /** Returns "localhost" if the machine has no name. */
    public static String read() {
        try {
            String name = Files.readString(Path.of("/etc/hostname")).strip();
            return name.matches("[\\w.-]+") ? name : "localhost";
        } catch (IOException none) {
            return "localhost";
        }
    }
}
