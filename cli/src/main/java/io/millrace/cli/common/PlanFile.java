package io.millrace.cli.common;

import io.millrace.core.settings.files.TextFile;
import java.io.IOException;
import java.nio.file.Path;

/** An input file that tells a tool what to change. The whole file is validated before anything is changed. */
public record PlanFile(Path path) {
    private static final int MAX_BYTES = 32 << 20;

    public String text() {
        try {
            return TextFile.read(path, MAX_BYTES);
        } catch (IOException e) {
            throw invalid(String.valueOf(e.getMessage()));
        }
    }

    public CommandFailure invalid(String reason) {
        return new CommandFailure("Cannot use the plan in " + path + ": " + reason);
    }
}
