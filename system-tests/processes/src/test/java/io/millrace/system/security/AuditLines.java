package io.millrace.system.security;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.millrace.core.audit.AuditLog;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** Collects the audit lines of the nodes in this JVM, in place of printing them, until it is closed. */
final class AuditLines extends AppenderBase<ILoggingEvent> implements AutoCloseable {
    private final Logger logger = (Logger) LoggerFactory.getLogger(AuditLog.LOGGER);
    private final Queue<String> lines = new ConcurrentLinkedQueue<>();

    AuditLines() {
        AuditLog.flush();
        start();
        logger.addAppender(this);
        logger.setAdditive(false);
    }

    /** The lines that have each of these fields, which are written key=value. */
    List<JsonObject> with(String... fields) {
        return lines.stream()
                .map(line -> JsonParser.parseString(line).getAsJsonObject())
                .filter(line -> Stream.of(fields)
                        .map(field -> field.split("=", 2))
                        .allMatch(field -> line.has(field[0])
                                && line.get(field[0]).getAsString().equals(field[1])))
                .toList();
    }

    String text() {
        return String.join("\n", lines);
    }

    @Override
    protected void append(ILoggingEvent event) {
        lines.add(event.getFormattedMessage());
    }

    @Override
    public void close() {
        logger.setAdditive(true);
        logger.detachAppender(this);
    }
}
