package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.CANNOT_START;

import com.google.common.base.Splitter;
import io.millrace.cli.common.CommandFailure;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** Reads the variables with which Apache's image sets log levels. */
final class ContainerLogLevels {
    static final String ROOT_LEVEL = "KAFKA_LOG4J_ROOT_LOGLEVEL";
    static final String LOGGERS = "KAFKA_LOG4J_LOGGERS";

    private ContainerLogLevels() {}

    /** Logback's levels, by logger. The root level is that of Millrace's own loggers: libraries stay quiet. */
    static Map<String, String> of(Map<String, String> environment) {
        var levels = new HashMap<String, String>();
        String root = environment.getOrDefault(ROOT_LEVEL, "");
        if (!root.isBlank()) {
            levels.put("io.millrace", level(ROOT_LEVEL, root));
        }
        for (String item :
                Splitter.on(',').trimResults().omitEmptyStrings().split(environment.getOrDefault(LOGGERS, ""))) {
            String[] halves = item.split("=", 2);
            if (halves.length != 2 || halves[0].isEmpty()) {
                throw new CommandFailure(CANNOT_START, LOGGERS + " takes a list of LOGGER=LEVEL, not '" + item + "'");
            }
            levels.put(halves[0].strip(), level(LOGGERS, halves[1]));
        }
        return levels;
    }

    private static String level(String variable, String text) {
        String level = text.strip().toUpperCase(Locale.ROOT);
        return switch (level) {
            case "OFF", "ERROR", "WARN", "INFO", "DEBUG", "TRACE" -> level;
            case "FATAL" -> "ERROR";
            case "ALL" -> "TRACE";
            default ->
                throw new CommandFailure(
                        CANNOT_START,
                        variable + " takes the levels OFF, ERROR, WARN, INFO, DEBUG and TRACE, not '" + text + "'");
        };
    }
}
