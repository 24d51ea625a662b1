package io.millrace.http;

import static io.millrace.metadata.access.Operation.DESCRIBE;
import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static io.netty.handler.codec.http.HttpResponseStatus.METHOD_NOT_ALLOWED;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.security.Rights;
import io.millrace.core.settings.NodeConfig;
import io.millrace.http.console.Console;
import io.millrace.http.console.Query;
import io.millrace.http.metrics.Metrics;
import io.millrace.metadata.Outcome;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** The dispatch table. Every route is read-only. */
final class Routes {
    /** It stands for every path that begins with it. */
    private static final String FILES = "/console/files/";

    private interface Route {
        CompletableFuture<FullHttpResponse> answer(Request request);
    }

    private final Map<String, Route> byPath = new TreeMap<>();
    private final HostNames hostNames;

    Routes(NodeConfig config, BooleanSupplier isReady, Metrics metrics) {
        hostNames = new HostNames(config);
        // Load balancers have no password.
        byPath.put("/health/live", request -> completedFuture(Reply.text(OK, "live")));
        byPath.put("/health/ready", request -> completedFuture(readiness(isReady.getAsBoolean())));
        var scrapes = new PageThread("millrace-metrics");
        serve(
                "/metrics",
                scrapes,
                (request, rights, thread) -> rights.onCluster(DESCRIBE)
                        .then(() -> metrics.scrape(rights, thread).thenApply(Outcome::ok))
                        .thenApply(text -> Reply.of(text, Metrics.CONTENT_TYPE)));
    }

    void addConsole(Console console) {
        var pages = new PageThread("millrace-console");
        serve("/", pages, (request, rights, thread) -> completedFuture(Assets.named("index.html")));
        serve(
                FILES,
                pages,
                (request, rights, thread) ->
                        completedFuture(Assets.named(request.uri().rawPath().substring(FILES.length()))));
        for (String view : console.views()) {
            serve(
                    "/console/" + view,
                    pages,
                    (request, rights, thread) -> console.answer(
                                    view, new Query(request.uri().parameters(), rights, request.listener(), thread))
                            .thenApply(json -> Reply.of(json, "application/json")));
        }
    }

    Set<String> paths() {
        return Set.copyOf(byPath.keySet());
    }

    CompletableFuture<FullHttpResponse> answer(Request request) {
        if (!request.hosts().stream().allMatch(hostNames::has)) {
            return completedFuture(Reply.text(
                    FORBIDDEN,
                    "The Host header does not name this node. If it should, add the name to http.allowed.hosts"));
        }
        String path = request.uri().rawPath();
        Route route = byPath.get(path.startsWith(FILES) ? FILES : path);
        if (route == null) {
            List<String> known = byPath.keySet().stream()
                    .filter(each -> !each.startsWith("/console/"))
                    .toList();
            return completedFuture(Reply.text(NOT_FOUND, "No such page. Try " + String.join(", ", known)));
        }
        if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
            FullHttpResponse refusal = Reply.text(METHOD_NOT_ALLOWED, "Use GET or HEAD");
            refusal.headers().set(HttpHeaderNames.ALLOW, "GET, HEAD");
            return completedFuture(refusal);
        }
        try {
            request.uri().parameters();
        } catch (IllegalArgumentException e) {
            return completedFuture(
                    Reply.text(BAD_REQUEST, "A % in the query is not followed by two hexadecimal digits"));
        }
        return route.answer(request);
    }

    private interface Page {
        CompletableFuture<FullHttpResponse> make(Request request, Rights rights, Executor thread);
    }

    /** For callers who have signed in. */
    private void serve(String path, PageThread maker, Page page) {
        byPath.put(
                path,
                request -> request.caller()
                        .get()
                        .thenCompose(caller -> caller.isOk()
                                ? maker.make(thread -> page.make(request, caller.value(), thread))
                                : completedFuture(Reply.refusal(caller))));
    }

    private static FullHttpResponse readiness(boolean isReady) {
        return isReady ? Reply.text(OK, "ready") : Reply.text(SERVICE_UNAVAILABLE, "not ready");
    }
}
