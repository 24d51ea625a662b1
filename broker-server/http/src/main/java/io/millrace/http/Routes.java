package io.millrace.http;

import static io.millrace.metadata.access.Operation.DESCRIBE;
import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static io.netty.handler.codec.http.HttpResponseStatus.METHOD_NOT_ALLOWED;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static io.netty.handler.codec.http.HttpResponseStatus.UNAUTHORIZED;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.BrokerCore;
import io.millrace.core.coordinator.Done;
import io.millrace.core.security.Rights;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.access.Operation;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The dispatch table. Every route is read-only. */
final class Routes {
    private interface Route {
        /** Asking for the caller's rights is what makes it sign in. */
        CompletableFuture<FullHttpResponse> answer(Supplier<CompletableFuture<Outcome<Rights>>> caller);
    }

    private final Map<String, Route> byPath = new TreeMap<>();

    Routes(BooleanSupplier isReady, @Nullable BrokerCore core) {
        // Load balancers have no password.
        byPath.put("/health/live", caller -> completedFuture(Reply.text(OK, "live")));
        byPath.put("/health/ready", caller -> completedFuture(readiness(isReady.getAsBoolean())));
        byPath.put("/metrics", guarded(DESCRIBE, new Scraper(isReady, core)::scrape));
    }

    Set<String> paths() {
        return Set.copyOf(byPath.keySet());
    }

    CompletableFuture<FullHttpResponse> answer(
            HttpMethod method, String uri, Supplier<CompletableFuture<Outcome<Rights>>> caller) {
        Route route = byPath.get(new QueryStringDecoder(uri).rawPath());
        if (route == null) {
            return completedFuture(Reply.text(NOT_FOUND, "No such page. Try " + String.join(", ", byPath.keySet())));
        }
        if (!method.equals(HttpMethod.GET) && !method.equals(HttpMethod.HEAD)) {
            FullHttpResponse refusal = Reply.text(METHOD_NOT_ALLOWED, "Use GET or HEAD");
            refusal.headers().set(HttpHeaderNames.ALLOW, "GET, HEAD");
            return completedFuture(refusal);
        }
        return route.answer(caller);
    }

    private static Route guarded(Operation onCluster, Supplier<CompletableFuture<FullHttpResponse>> page) {
        return caller -> caller.get().thenCompose(known -> {
            Outcome<Done> allowed = known.flatMap(rights -> rights.onCluster(onCluster));
            return allowed.isOk() ? page.get() : completedFuture(refusal(allowed));
        });
    }

    private static FullHttpResponse refusal(Outcome<?> refused) {
        if (refused.error() != ErrorCode.SASL_AUTHENTICATION_FAILED) {
            return Reply.text(
                    refused.error() == ErrorCode.CLUSTER_AUTHORIZATION_FAILED ? FORBIDDEN : SERVICE_UNAVAILABLE,
                    refused.message());
        }
        FullHttpResponse challenge = Reply.text(UNAUTHORIZED, refused.message());
        challenge.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, "Basic realm=\"Millrace\", charset=\"UTF-8\"");
        return challenge;
    }

    private static FullHttpResponse readiness(boolean isReady) {
        return isReady ? Reply.text(OK, "ready") : Reply.text(SERVICE_UNAVAILABLE, "not ready");
    }
}
