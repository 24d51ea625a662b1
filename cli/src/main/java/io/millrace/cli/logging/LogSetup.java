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
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/** Sends logs to standard error, unless {@code logback.configurationFile} says otherwise. Logback finds this class. */
public final class LogSetup extends ContextAwareBase implements Configurator {
    static final String OWN_CONFIGURATION = "logback.configurationFile";
    static final String LEVEL = "millrace.log.level";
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
        // Ratis warns many times a second while a peer is down.
        context.getLogger("org.apache.ratis").setLevel(Level.ERROR);
        var console = new ConsoleAppender<ILoggingEvent>();
        console.setTarget("System.err");
        sendTo(console, new LineLayout(isStandardErrorTheJournal()), context);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    /** Has an effect only before the first logger is made, and if the user has named no level. */
    public static void preferWarningsOnly() {
        System.setProperty(LEVEL, System.getProperty(LEVEL, "WARN"));
    }

    /** Logs from now on to a file of bounded size. */
    public static void redirectTo(Path file) {
        if (System.getProperty(OWN_CONFIGURATION) != null) {
            return;
        }
        var context = (LoggerContext) LoggerFactory.getILoggerFactory();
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
        sendTo(appender, new LineLayout(false), context);
    }

    private static void sendTo(OutputStreamAppender<ILoggingEvent> appender, LineLayout layout, LoggerContext context) {
        var encoder = new LayoutWrappingEncoder<ILoggingEvent>();
        encoder.setLayout(layout);
        encoder.setCharset(UTF_8);
        appender.setContext(context);
        appender.setEncoder(encoder);
        appender.addFilter(new NoiseFilter());
        appender.start();
        if (appender.isStarted()) {
            Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
            root.detachAndStopAllAppenders();
            root.addAppender(appender);
        }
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
