package io.millrace.cli.logging;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.classic.util.LevelToSyslogSeverity;
import ch.qos.logback.core.LayoutBase;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;

/** One line for each event. */
final class LineLayout extends LayoutBase<ILoggingEvent> {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);

    private final boolean isForJournal;

    /** The journal keeps the time itself, and takes a line's priority from a prefix. */
    LineLayout(boolean isForJournal) {
        this.isForJournal = isForJournal;
    }

    @Override
    public String doLayout(ILoggingEvent event) {
        String logger = event.getLoggerName();
        String priority = isForJournal ? "<" + LevelToSyslogSeverity.convert(event) + ">" : "";
        var text = new StringBuilder(
                        isForJournal ? priority : TIME.format(event.getInstant()) + " " + event.getLevel() + " ")
                .append(logger, logger.lastIndexOf('.') + 1, logger.length())
                .append(": ");
        appendLine(text, String.valueOf(event.getFormattedMessage()));
        if (event.getThrowableProxy() != null) {
            ThrowableProxyUtil.asString(event.getThrowableProxy())
                    .lines()
                    .forEach(line -> appendLine(text.append(priority).append('\t'), line));
        }
        return text.toString();
    }

    private static void appendLine(StringBuilder text, String line) {
        text.append(OneLine.of(line)).append('\n');
    }
}
