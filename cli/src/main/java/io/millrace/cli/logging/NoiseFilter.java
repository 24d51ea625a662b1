package io.millrace.cli.logging;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.core.filter.Filter;
import ch.qos.logback.core.spi.FilterReply;

/**
 * Drops the errors that Ratis logs for a peer's request that arrives while this voter starts or stops, and the stack that
 * gRPC logs for each stream of a connection that ends with replies unsent.
 */
final class NoiseFilter extends Filter<ILoggingEvent> {
    @Override
    public FilterReply decide(ILoggingEvent event) {
        if (isFrameDump(event)) {
            return FilterReply.DENY;
        }
        IThrowableProxy thrown = event.getThrowableProxy();
        boolean isNoise = thrown != null
                && ((event.getLoggerName().startsWith("org.apache.ratis")
                                && thrown.getClassName().endsWith(".ServerNotReadyException"))
                        || (event.getLoggerName().startsWith("io.grpc.netty")
                                && thrown.getClassName().endsWith("Http2Exception$StreamException")));
        return isNoise ? FilterReply.DENY : FilterReply.NEUTRAL;
    }

    /** At DEBUG, gRPC dumps each HTTP/2 frame, with its authorization header or its records. So does the copy inside Ratis. */
    private static boolean isFrameDump(ILoggingEvent event) {
        return !event.getLevel().isGreaterOrEqual(Level.INFO)
                && event.getLoggerName().contains("io.grpc.netty.");
    }
}
