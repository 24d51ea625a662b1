package io.millrace.core.settings.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What this machine calls itself. The JDK would wait for DNS, and tells nothing if the name does not resolve. */
public final class LocalHostName {
    private LocalHostName() {}

    /** Localhost if it has no name. */
    public static String read() {
        try {
            String name = Files.readString(Path.of("/etc/hostname")).strip();
            return name.matches("[\\w.-]+") ? name : "localhost";
        } catch (IOException none) {
            return "localhost";
        }
    }
}
