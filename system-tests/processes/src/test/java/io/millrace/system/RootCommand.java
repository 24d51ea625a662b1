package io.millrace.system;

import java.util.ArrayList;
import java.util.List;

/** Builds commands for the tests that need root. */
public final class RootCommand {
    private RootCommand() {}

    /** Through sudo, unless the tests run as root. */
    public static ProcessBuilder command(String... words) {
        var command = new ArrayList<>(List.of(words));
        if (!System.getProperty("user.name").equals("root")) {
            command.add(0, "sudo");
        }
        return new ProcessBuilder(command);
    }
}
