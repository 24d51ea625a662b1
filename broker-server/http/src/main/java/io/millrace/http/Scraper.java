package io.millrace.http;

import static io.netty.handler.codec.http.HttpResponseStatus.INTERNAL_SERVER_ERROR;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.core.BrokerCore;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves /metrics on a thread that exists only around scrapes, so that no shard stalls while the library loads. */
final class Scraper {
    private static final int MAX_WAITING_SCRAPES = 64;
    private static final int THREAD_IDLE_SECONDS = 5;
    private static final Logger LOG = LoggerFactory.getLogger(Scraper.class);

    private final BooleanSupplier isReady;
    private final @Nullable BrokerCore core;
    private final Executor thread = new ThreadPoolExecutor(
            0,
            1,
            THREAD_IDLE_SECONDS,
            SECONDS,
            new ArrayBlockingQueue<>(MAX_WAITING_SCRAPES),
            new DefaultThreadFactory("metrics", true));
    private @Nullable Metrics metrics;

    Scraper(BooleanSupplier isReady, @Nullable BrokerCore core) {
        this.isReady = isReady;
        this.core = core;
    }

    CompletableFuture<FullHttpResponse> scrape() {
        try {
            return CompletableFuture.supplyAsync(this::render, thread);
        } catch (RejectedExecutionException e) {
            return CompletableFuture.completedFuture(Reply.text(SERVICE_UNAVAILABLE, "Too many scrapes at once"));
        }
    }

    private synchronized FullHttpResponse render() {
        try {
            if (metrics == null) {
                metrics = new Metrics(isReady, core);
            }
            return metrics.page();
        } catch (IOException | RuntimeException e) {
            LOG.error("Cannot gather the metrics", e);
            return Reply.text(INTERNAL_SERVER_ERROR, "Cannot gather the metrics; the node's log says why");
        }
    }
}
