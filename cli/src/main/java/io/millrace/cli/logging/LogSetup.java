package io.millrace.cli.logging;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.OutputStreamAppender;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.rolling.FixedWindowRollingPolicy;
import ch.qos.logback.core.rolling.RollingFileAppender;
import ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy;
import ch.qos.logback.core.spi.ContextAwareBase;
import ch.qos.logback.core.util.FileSize;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.audit.AuditLog;
import io.millrace.core.logging.RequestLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/** Sends logs to standard error, unless {@code logback.configurationFile} says otherwise. Logback finds this class. */
public final class LogSetup extends ContextAwareBase implements Configurator {
    static final String OWN_CONFIGURATION = "logback.configurationFile";
    static final String LEVEL = "millrace.log.level";
    private static final String AUDIT_FILE = "millrace.audit.file";

    /** The loggers that are no class's. */
    static final List<String> OWN_LOGGERS = List.of(AuditLog.LOGGER, RequestLog.LOGGER, RequestLog.SLOW_LOGGER);

    private static final FileSize MAX_FILE_SIZE = FileSize.valueOf("100MB");
    private static final int MAX_OLD_FILES = 5;

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        bridgeJavaLogging();
        if (System.getProperty(OWN_CONFIGURATION) != null) {
            return ExecutionStatus.INVOKE_NEXT_IF_ANY;
        }
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
        context.getLogger("io.millrace").setLevel(Level.toLevel(System.getProperty(LEVEL), Level.INFO));
        // These two do not follow io.millrace: a quieter log keeps its audit lines, and DEBUG does not log each
        // request.
        context.getLogger(AuditLog.LOGGER).setLevel(Level.INFO);
        context.getLogger(RequestLog.LOGGER).setLevel(Level.INFO);
        // Ratis warns many times a second while a peer is down.
        context.getLogger("org.apache.ratis").setLevel(Level.ERROR);
        var console = new ConsoleAppender<ILoggingEvent>();
        console.setTarget("System.err");
        sendTo(console, new LineLayout(isStandardErrorTheJournal()), context.getLogger(Logger.ROOT_LOGGER_NAME));
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    /** For a terminal. Call it before the first logger is made. It has no effect if the user has named a level or a set-up. */
    public static void preferWarningsOnly() {
        if (System.getProperty(LEVEL) == null && System.getProperty(OWN_CONFIGURATION) == null) {
            System.setProperty(LEVEL, "WARN");
            if (System.getProperty(AUDIT_FILE) == null) {
                context().getLogger(AuditLog.LOGGER).setLevel(Level.OFF);
            }
        }
    }

    /** Moves the audit log to the file that {@code millrace.audit.file} names, if any. Only a node calls this, since tools share its JVM options. */
    public static Outcome<Done> openAuditFile() {
        String file = System.getProperty(AUDIT_FILE);
        if (file != null) {
            Logger audit = context().getLogger(AuditLog.LOGGER);
            if (!sendTo(rollingFile(Path.of(file)), new LineLayout(false), audit)) {
                return Outcome.refused(
                        ErrorCode.INVALID_CONFIG, "Cannot write to " + file + ", which -D" + AUDIT_FILE + " names");
            }
            audit.setAdditive(false);
        }
        return Done.OK;
    }

    /** Sets the level that a logger starts with. */
    public static void setLevel(String logger, String level) {
        context().getLogger(logger).setLevel(Level.valueOf(level));
    }

    /** Logs from now on to a file of bounded size. */
    public static void redirectTo(Path file) {
        if (System.getProperty(OWN_CONFIGURATION) == null) {
            sendTo(rollingFile(file), new LineLayout(false), context().getLogger(Logger.ROOT_LOGGER_NAME));
        }
    }

    static LoggerContext context() {
        return (LoggerContext) LoggerFactory.getILoggerFactory();
    }

    private static RollingFileAppender<ILoggingEvent> rollingFile(Path file) {
        LoggerContext context = context();
        var appender = new RollingFileAppender<ILoggingEvent>();
        appender.setContext(context);
        appender.setFile(file.toString());

        var rolling = new FixedWindowRollingPolicy();
        rolling.setContext(context);
        rolling.setParent(appender);
        rolling.setFileNamePattern(file.toString().replaceAll("[%()]", "\\\\$0") + ".%i");
        rolling.setMaxIndex(MAX_OLD_FILES);
        rolling.start();
        appender.setRollingPolicy(rolling);

        var trigger = new SizeBasedTriggeringPolicy<ILoggingEvent>();
        trigger.setContext(context);
        trigger.setMaxFileSize(MAX_FILE_SIZE);
        trigger.start();
        appender.setTriggeringPolicy(trigger);
        return appender;
    }

    /** Makes the appender the logger's only one. Returns false, and changes nothing, if the appender cannot start. */
    private static boolean sendTo(OutputStreamAppender<ILoggingEvent> appender, LineLayout layout, Logger logger) {
        var encoder = new LayoutWrappingEncoder<ILoggingEvent>();
        encoder.setLayout(layout);
        encoder.setCharset(UTF_8);
        appender.setContext(logger.getLoggerContext());
        appender.setEncoder(encoder);
        appender.addFilter(new NoiseFilter());
        appender.start();
        if (appender.isStarted()) {
            logger.detachAndStopAllAppenders();
            logger.addAppender(appender);
        }
        return appender.isStarted();
    }

    /** JOURNAL_STREAM survives a redirection, so its device and inode are compared with those of standard error. */
    private static boolean isStandardErrorTheJournal() {
        String journal = System.getenv("JOURNAL_STREAM");
        if (journal == null) {
            return false;
        }
        try {
            Map<String, Object> stream = Files.readAttributes(Path.of("/proc/self/fd/2"), "unix:dev,ino");
            return journal.equals(stream.get("dev") + ":" + stream.get("ino"));
        } catch (IOException unknown) {
            return false;
        }
    }

    /** gRPC logs through java.util.logging. */
    private static void bridgeJavaLogging() {
        java.util.logging.LogManager.getLogManager().reset();
        SLF4JBridgeHandler.install();
    }
}
