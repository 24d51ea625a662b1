package io.millrace.http;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.INTERNAL_SERVER_ERROR;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.http.console.ViewRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Renders responses off the shards, on a thread that exists only while there are requests. */
final class PageThread {
    private static final int MAX_IN_PROGRESS = 32;
    private static final int IDLE_SECONDS = 5;
    private static final int TIMEOUT_SECONDS = 30;
    private static final Logger LOG = LoggerFactory.getLogger(PageThread.class);

    /** Limits the requests in progress, and so the thread's queue. */
    private final Semaphore room = new Semaphore(MAX_IN_PROGRESS);

    private final ThreadPoolExecutor thread;

    PageThread(String name) {
        thread = new ThreadPoolExecutor(
                1, 1, IDLE_SECONDS, SECONDS, new LinkedBlockingQueue<>(), new DefaultThreadFactory(name, true));
        thread.allowCoreThreadTimeOut(true);
    }

    /** The maker starts on the thread, and is given it for its later steps. A failure becomes an error response. */
    CompletableFuture<FullHttpResponse> make(Function<Executor, CompletableFuture<FullHttpResponse>> maker) {
        if (!room.tryAcquire()) {
            return completedFuture(HttpResponses.text(SERVICE_UNAVAILABLE, "Too many requests at once"));
        }
        return CompletableFuture.supplyAsync(() -> maker.apply(thread), thread)
                .thenCompose(page -> page)
                .orTimeout(TIMEOUT_SECONDS, SECONDS)
                .exceptionally(PageThread::errorResponse)
                .whenComplete((page, never) -> room.release());
    }

    private static FullHttpResponse errorResponse(Throwable failure) {
        if (failure.getCause() instanceof ViewRequest.BadParameterException exception) {
            return HttpResponses.text(BAD_REQUEST, String.valueOf(exception.getMessage()));
        }
        if (failure instanceof TimeoutException) {
            return HttpResponses.text(SERVICE_UNAVAILABLE, "No answer has come in " + TIMEOUT_SECONDS + " s");
        }
        LOG.error("Cannot make a page", failure);
        return HttpResponses.text(INTERNAL_SERVER_ERROR, "This page cannot be made; the node's log says why");
    }
}
