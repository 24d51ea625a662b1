package io.millrace.kafka.request;

import java.util.concurrent.CompletableFuture;

/** Serves one API. It is called on the connection's loop and must not block; its future may complete anywhere. */
public interface ApiHandler<Q> {
    /** For changes whose requests carry no time-out. */
    int DEFAULT_TIMEOUT_MS = 30_000;

    CompletableFuture<KafkaResponse> handle(Q request, RequestContext context);
}
