package io.millrace.kafka.apis;

import io.millrace.kafka.wire.Message;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a request.
 *
 * @param body null if nothing is sent
 * @param release frees what the body points into; runs once, when the body has been sent or dropped
 */
public record Reply(@Nullable Message body, Runnable release, boolean hangsUp) {
    static final Reply SILENCE = new Reply(null, () -> {}, false);
    static final Reply HANG_UP = new Reply(null, () -> {}, true);

    static Reply of(Message body) {
        return new Reply(body, () -> {}, false);
    }

    /** The connection ends once it has been sent. */
    static Reply last(Message body) {
        return new Reply(body, () -> {}, true);
    }

    static CompletableFuture<Reply> now(Message body) {
        return CompletableFuture.completedFuture(of(body));
    }
}
