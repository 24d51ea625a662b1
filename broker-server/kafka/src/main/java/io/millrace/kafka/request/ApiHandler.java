package io.millrace.kafka.request;

import java.util.concurrent.CompletableFuture;

/** Serves one API. It is called on the connection's loop and must not block; its future may complete anywhere. */
public interface ApiHandler<Q> {
    /** The time-out to pass to core for a request that carries none. Core then applies its default. */
    int NO_TIMEOUT = 0;

    CompletableFuture<KafkaResponse> handle(Q request, RequestContext context);
}
