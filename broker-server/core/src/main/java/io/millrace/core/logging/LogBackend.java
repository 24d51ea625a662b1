package io.millrace.core.logging;

import java.util.Optional;
import java.util.ServiceLoader;
import java.util.SortedMap;

/**
 * The levels of the process's loggers, which SLF4J cannot set. The command line provides this for Logback. A program that
 * embeds a broker has none, and keeps its logging to itself.
 */
public interface LogBackend {
    String ROOT = "root";

    static Optional<LogBackend> find() {
        return ServiceLoader.load(LogBackend.class, LogBackend.class.getClassLoader())
                .findFirst()
                .filter(LogBackend::isInUse);
    }

    /** Whether SLF4J is bound to this library. */
    boolean isInUse();

    /** The effective level of every logger, by name, including those of classes that have not loaded yet. It may block. */
    SortedMap<String, String> levels();

    /** {@code level} is OFF, ERROR, WARN, INFO, DEBUG or TRACE. */
    void set(String logger, String level);

    /** Gives the logger the level that it had before the first {@link #set}. */
    void reset(String logger);
}
