package io.millrace.kafka.apis;

import java.util.concurrent.CompletableFuture;

/** Serves one API. It is called on the connection's loop and must not block; its future may complete anywhere. */
interface Handler<Q> {
    /** For changes whose requests carry no time-out. */
    int DEFAULT_TIMEOUT_MS = 30_000;

    CompletableFuture<Reply> handle(Q request, Call call);
}
