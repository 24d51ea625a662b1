package io.millrace.http;

import static io.netty.handler.codec.http.HttpResponseStatus.METHOD_NOT_ALLOWED;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.BrokerCore;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The dispatch table. Every route is read-only. */
final class Routes {
    private final Map<String, Supplier<CompletableFuture<FullHttpResponse>>> byPath = new TreeMap<>();

    Routes(BooleanSupplier isReady, @Nullable BrokerCore core) {
        byPath.put("/health/live", () -> completedFuture(Reply.text(OK, "live")));
        byPath.put("/health/ready", () -> completedFuture(readiness(isReady.getAsBoolean())));
        byPath.put("/metrics", new Scraper(isReady, core)::scrape);
    }

    CompletableFuture<FullHttpResponse> answer(HttpMethod method, String uri) {
        Supplier<CompletableFuture<FullHttpResponse>> route = byPath.get(new QueryStringDecoder(uri).rawPath());
        if (route == null) {
            return completedFuture(Reply.text(NOT_FOUND, "No such page. Try " + String.join(", ", byPath.keySet())));
        }
        if (!method.equals(HttpMethod.GET) && !method.equals(HttpMethod.HEAD)) {
            FullHttpResponse refusal = Reply.text(METHOD_NOT_ALLOWED, "Use GET or HEAD");
            refusal.headers().set(HttpHeaderNames.ALLOW, "GET, HEAD");
            return completedFuture(refusal);
        }
        return route.get();
    }

    private static FullHttpResponse readiness(boolean isReady) {
        return isReady ? Reply.text(OK, "ready") : Reply.text(SERVICE_UNAVAILABLE, "not ready");
    }
}
