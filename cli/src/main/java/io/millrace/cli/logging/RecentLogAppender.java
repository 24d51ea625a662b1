package io.millrace.cli.logging;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.UnsynchronizedAppenderBase;
import io.millrace.common.RecentLog;
import org.slf4j.LoggerFactory;

/** Copies a node's log into {@link RecentLog}, wherever else it goes. */
public final class RecentLogAppender extends UnsynchronizedAppenderBase<ILoggingEvent> {
    private static final String OWN_LOGGERS = "io.millrace.";

    /** Its line for every request would push out all others. */
    private static final String REQUEST_LOGGER = "io.millrace.request";

    private final LineLayout layout = new LineLayout(false);

    private RecentLogAppender() {}

    /** Call it after {@link LogSetup#redirectTo}, which replaces the root logger's appenders. */
    public static void install() {
        var context = (LoggerContext) LoggerFactory.getILoggerFactory();
        var appender = new RecentLogAppender();
        appender.setContext(context);
        appender.addFilter(new NoiseFilter());
        appender.start();
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(appender);
    }

    @Override
    protected void append(ILoggingEvent event) {
        String logger = event.getLoggerName();
        // Below WARN, gRPC and Netty log the bytes on the wire, which hold records and passwords.
        boolean isSafe = logger.startsWith(OWN_LOGGERS) || event.getLevel().isGreaterOrEqual(Level.WARN);
        if (isSafe && !logger.equals(REQUEST_LOGGER)) {
            RecentLog log =
                    event.getLevel().isGreaterOrEqual(Level.INFO) ? RecentLog.INFO_AND_ABOVE : RecentLog.BELOW_INFO;
            layout.doLayout(event).lines().forEach(log::add);
        }
    }
}
