package io.millrace.kafka.request;

import io.millrace.kafka.wire.Message;
import io.millrace.storage.io.FileStart;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The result of handling a request.
 *
 * @param body null if nothing is sent
 * @param fileOf the file from which some of the body's records can be sent
 * @param release frees what the body points into; runs once, when the body has been sent or dropped
 */
public record KafkaResponse(
        @Nullable Message body,
        Function<ByteBuffer, @Nullable FileStart> fileOf,
        Runnable release,
        boolean closesConnection) {
    public static final KafkaResponse NONE = new KafkaResponse(null, records -> null, () -> {}, false);
    public static final KafkaResponse CLOSE_CONNECTION = new KafkaResponse(null, records -> null, () -> {}, true);

    public static KafkaResponse of(Message body) {
        return new KafkaResponse(body, records -> null, () -> {}, false);
    }

    /** The connection is closed once the body has been sent. */
    static KafkaResponse thenClose(Message body) {
        return new KafkaResponse(body, records -> null, () -> {}, true);
    }

    public static CompletableFuture<KafkaResponse> now(Message body) {
        return CompletableFuture.completedFuture(of(body));
    }
}
