package io.millrace.cli.logging;

import io.netty.util.internal.logging.InternalLoggerFactory;
import io.netty.util.internal.logging.JdkLoggerFactory;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The log of a tool that calls a cluster: each of the client's warnings as one line on standard error. Logback is not
 * even loaded, unless the user has asked for a log level or a set-up of their own.
 */
public final class ToolLog extends Handler {
    /** A strong reference, since java.util.logging drops an unreferenced logger along with its handler. */
    private static @Nullable Logger client;

    private final Runnable beforeLine;

    private ToolLog(Runnable beforeLine) {
        this.beforeLine = beforeLine;
    }

    /** Call it before the first client is made. */
    public static synchronized void install(Runnable beforeLine) {
        if (client != null) {
            return;
        }
        client = Logger.getLogger("io.millrace");
        if (System.getProperty(LogSetup.LEVEL) != null || System.getProperty(LogSetup.OWN_CONFIGURATION) != null) {
            LoggerFactory.getILoggerFactory();
            return;
        }
        InternalLoggerFactory.setDefaultFactory(JdkLoggerFactory.INSTANCE);
        // Drops gRPC's and Netty's logs: their errors reach the user as the reason that a call failed.
        LogManager.getLogManager().reset();
        client.setLevel(Level.WARNING);
        client.addHandler(new ToolLog(beforeLine));
    }

    @Override
    public void publish(LogRecord warning) {
        String cause = warning.getThrown() == null ? "" : ": " + warning.getThrown();
        beforeLine.run();
        System.err.println(OneLine.of("Warning: " + warning.getMessage() + cause));
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
