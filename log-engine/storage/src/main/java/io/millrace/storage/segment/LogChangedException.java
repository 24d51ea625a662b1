package io.millrace.storage.segment;

import java.io.IOException;
import java.nio.file.Path;

/** The log was truncated, compacted, deleted or closed under a reader. The disk is not at fault. */
public final class LogChangedException extends IOException {
    public LogChangedException(Path file) {
        super(file + " has been truncated, compacted, deleted or closed");
    }
}
