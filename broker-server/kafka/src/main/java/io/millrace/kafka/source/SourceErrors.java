package io.millrace.kafka.source;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.call.ErrorKind;
import org.jspecify.annotations.Nullable;

/** Turns the source's error codes into refusals. */
final class SourceErrors {
    private static final short NOT_ENOUGH_REPLICAS_AFTER_APPEND = 20;
    private static final short UNKNOWN_PRODUCER_ID = 59;

    private SourceErrors() {}

    /** @param message the source's own, which is only text */
    static Outcome<Done> check(short code, @Nullable String message) {
        if (code == 0) {
            return Done.OK;
        }
        ErrorCode error = switch (code) {
            case NOT_ENOUGH_REPLICAS_AFTER_APPEND -> ErrorCode.REQUEST_TIMED_OUT;
            case UNKNOWN_PRODUCER_ID -> ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER;
            default -> ErrorCode.ofKafkaCode(code);
        };
        String name = error.kafkaCode() == code ? error.name() : "error " + code;
        String detail = ErrorKind.of(error) == ErrorKind.NOT_AUTHORIZED
                ? ": the link's user lacks a right there"
                : message == null || message.isEmpty() ? "" : ": " + Text.quote(message);
        return Outcome.refused(error, "The source answers " + name + detail + ".");
    }

    static Outcome<Done> check(short code) {
        return check(code, null);
    }

    static <T> Outcome<T> leftOut(Object subject) {
        return Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "The source's response leaves out " + subject + ".");
    }
}
