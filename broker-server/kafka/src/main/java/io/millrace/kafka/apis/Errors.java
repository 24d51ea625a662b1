package io.millrace.kafka.apis;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Puts refusals on the wire. */
final class Errors {
    /** A message may quote a client's text, and must still fit a protocol string. */
    private static final int MAX_MESSAGE_CHARS = 2000;

    private Errors() {}

    static @Nullable String message(Outcome<?> outcome) {
        String message = outcome.message();
        return outcome.isOk() ? null : message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARS));
    }

    static <T> CompletableFuture<Outcome<T>> refused(ErrorCode error, String message) {
        return CompletableFuture.completedFuture(Outcome.refused(error, message));
    }

    /** A client that does not know a code gives up, so it is sent an older one that it handles in the same way. */
    static short code(ErrorCode error, Call call, Newcomer... newcomers) {
        for (Newcomer newcomer : newcomers) {
            if (error == newcomer.error() && call.version() < newcomer.firstVersion()) {
                return newcomer.before().kafkaCode();
            }
        }
        return error.kafkaCode();
    }

    /** An error that an API's clients know only from some version on. */
    record Newcomer(ErrorCode error, int firstVersion, ErrorCode before) {}
}
