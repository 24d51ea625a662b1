package io.millrace.kafka.request;

import io.millrace.kafka.wire.Message;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The result of handling a request.
 *
 * @param body null if nothing is sent
 * @param release frees what the body points into; runs once, when the body has been sent or dropped
 */
public record KafkaResponse(@Nullable Message body, Runnable release, boolean closesConnection) {
    public static final KafkaResponse NONE = new KafkaResponse(null, () -> {}, false);
    public static final KafkaResponse CLOSE_CONNECTION = new KafkaResponse(null, () -> {}, true);

    public static KafkaResponse of(Message body) {
        return new KafkaResponse(body, () -> {}, false);
    }

    /** The connection is closed once the body has been sent. */
    static KafkaResponse thenClose(Message body) {
        return new KafkaResponse(body, () -> {}, true);
    }

    public static CompletableFuture<KafkaResponse> now(Message body) {
        return CompletableFuture.completedFuture(of(body));
    }
}
