package io.millrace.cli.logging;

import static io.millrace.cli.logging.LogSetup.context;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import com.google.common.base.Supplier;
import com.google.common.base.Suppliers;
import com.google.common.reflect.ClassPath;
import io.millrace.core.logging.LogBackend;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/** Gives the core access to Logback's levels. {@link java.util.ServiceLoader} finds this class. */
public final class LogbackBackend implements LogBackend {
    /**
     * Kafka's kafka-configs.sh refuses a logger that the broker does not list, so the list must include the classes that
     * have not loaded yet. The class path is read once, when levels are first asked for.
     */
    private static final Supplier<List<String>> CLASSES_THAT_LOG =
            Suppliers.memoize(LogbackBackend::findClassesThatLog);

    /** The level that each changed logger had before; empty if it inherited its level. */
    private static final Map<String, Optional<Level>> ORIGINAL_LEVELS = new ConcurrentHashMap<>();

    @Override
    public boolean isInUse() {
        return LoggerFactory.getILoggerFactory() instanceof LoggerContext;
    }

    @Override
    public SortedMap<String, String> levels() {
        // Logback creates a logger's parents with it, which makes every package a logger.
        requireNonNull(CLASSES_THAT_LOG.get()).forEach(context()::getLogger);
        LogSetup.OWN_LOGGERS.forEach(context()::getLogger);
        var levels = new TreeMap<String, String>();
        for (Logger logger : context().getLoggerList()) {
            levels.put(
                    logger.getName().equals(Logger.ROOT_LOGGER_NAME) ? ROOT : logger.getName(),
                    logger.getEffectiveLevel().toString());
        }
        return levels;
    }

    @Override
    public void set(String name, String level) {
        Logger logger = context().getLogger(name); // Logback takes "root" in any case.
        ORIGINAL_LEVELS.putIfAbsent(name, Optional.ofNullable(logger.getLevel()));
        logger.setLevel(Level.valueOf(level));
    }

    @Override
    public void reset(String name) {
        Optional<Level> original = ORIGINAL_LEVELS.get(name);
        if (original != null) {
            context().getLogger(name).setLevel(original.orElse(null));
        }
    }

    private static List<String> findClassesThatLog() {
        try {
            var names = new ArrayList<String>();
            for (ClassPath.ClassInfo type :
                    ClassPath.from(LogbackBackend.class.getClassLoader()).getTopLevelClassesRecursive("io.millrace")) {
                // A class that makes a logger names the factory in its constant pool.
                if (type.asCharSource(ISO_8859_1).read().contains("org/slf4j/LoggerFactory")) {
                    names.add(type.getName());
                }
            }
            return names;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
