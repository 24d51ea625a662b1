package io.millrace.storage.io;

import java.nio.file.Path;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The threads of each log directory. Thread-safe. */
public interface LogDirPools {
    /** The directory is null for a log that has none yet, or no longer. */
    Executor of(@Nullable Path directory, IoKind kind);
}
