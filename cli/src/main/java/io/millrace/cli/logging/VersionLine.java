package io.millrace.cli.logging;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.turbo.TurboFilter;
import ch.qos.logback.core.spi.FilterReply;
import io.millrace.common.Release;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;

/**
 * The first line of a node's log, which names the release. It is held back until there is another line or the node has
 * started, so that a start that is refused prints nothing but the reason.
 */
public final class VersionLine extends TurboFilter {
    private final LoggerContext loggers = (LoggerContext) LoggerFactory.getILoggerFactory();
    private final int nodeId;

    private VersionLine(int nodeId) {
        this.nodeId = nodeId;
    }

    public static VersionLine holdBack(int nodeId) {
        var line = new VersionLine(nodeId);
        line.start();
        line.loggers.addTurboFilter(line);
        return line;
    }

    /** Logs the line, unless that has happened. */
    public synchronized void write() {
        if (!isStarted()) {
            return;
        }
        stop();
        loggers.getLogger(Release.class)
                .info("Millrace {} starts node {}, on Java {}", Release.version(), nodeId, Runtime.version());
        // Last, so that other threads wait here until the line is written.
        loggers.getTurboFilterList().remove(this);
    }

    /** Logback also asks for {@code isInfoEnabled} and the like, without a format. */
    @Override
    public FilterReply decide(
            @Nullable Marker marker,
            Logger logger,
            Level level,
            @Nullable String format,
            Object @Nullable [] arguments,
            @Nullable Throwable thrown) {
        if (format != null && level.isGreaterOrEqual(logger.getEffectiveLevel())) {
            write();
        }
        return FilterReply.NEUTRAL;
    }
}
