package io.millrace.http;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static io.netty.handler.codec.http.HttpResponseStatus.METHOD_NOT_ALLOWED;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.security.Permissions;
import io.millrace.core.settings.NodeConfig;
import io.millrace.http.console.ConsoleViews;
import io.millrace.http.console.ViewRequest;
import io.millrace.http.metrics.MetricsEndpoint;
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
final class HttpRoutes {
    /** This route matches every path with this prefix. */
    private static final String FILES = "/console/files/";

    private static final String HEALTH = "/health/";

    private interface Route {
        CompletableFuture<FullHttpResponse> answer(RouteRequest request);
    }

    private final Map<String, Route> byPath = new TreeMap<>();
    private final AllowedHosts allowedHosts;

    HttpRoutes(NodeConfig config, BooleanSupplier isReady, MetricsEndpoint metrics) {
        allowedHosts = new AllowedHosts(config);
        // The health checks need no authentication, since load balancers have no credentials.
        byPath.put(HEALTH + "live", request -> completedFuture(HttpResponses.text(OK, "live")));
        byPath.put(HEALTH + "ready", request -> completedFuture(readiness(isReady.getAsBoolean())));
        var scrapes = new PageThread("millrace-metrics");
        serve(
                "/metrics",
                scrapes,
                (request, permissions, thread) -> metrics.scrape(permissions, thread)
                        .thenApply(text -> HttpResponses.of(text, MetricsEndpoint.CONTENT_TYPE)));
    }

    void addConsole(ConsoleViews console) {
        var pages = new PageThread("millrace-console");
        serve("/", pages, (request, permissions, thread) -> completedFuture(ConsoleAssets.named("index.html")));
        serve(
                FILES,
                pages,
                (request, permissions, thread) -> completedFuture(
                        ConsoleAssets.named(request.uri().rawPath().substring(FILES.length()))));
        for (String view : console.views()) {
            serve(
                    "/console/" + view,
                    pages,
                    (request, permissions, thread) -> console.answer(
                                    view,
                                    new ViewRequest(
                                            request.uri().parameters(), permissions, request.listener(), thread))
                            .thenApply(json -> HttpResponses.of(json, "application/json")));
        }
    }

    /** The path's key in the table; empty if it has none. Logs show only this, since a URL may hold anything. */
    String routeOf(String path) {
        String key = path.startsWith(FILES) ? FILES : path;
        return byPath.containsKey(key) ? key : "";
    }

    Set<String> paths() {
        return Set.copyOf(byPath.keySet());
    }

    CompletableFuture<FullHttpResponse> answer(RouteRequest request) {
        String path = request.uri().rawPath();
        // A health check tells a rebinding page nothing of use, and load balancers send whatever name they were given.
        boolean isHealthCheck = path.startsWith(HEALTH) && byPath.containsKey(path);
        if (!isHealthCheck && !request.hosts().stream().allMatch(allowedHosts::allows)) {
            return completedFuture(HttpResponses.text(
                    FORBIDDEN,
                    "The Host header does not name this node. If it should, add the name to http.allowed.hosts"));
        }
        Route route = byPath.get(routeOf(path));
        if (route == null) {
            List<String> known = byPath.keySet().stream()
                    .filter(each -> !each.startsWith("/console/"))
                    .toList();
            return completedFuture(HttpResponses.text(NOT_FOUND, "No such page. Try " + String.join(", ", known)));
        }
        if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
            FullHttpResponse refusal = HttpResponses.text(METHOD_NOT_ALLOWED, "Use GET or HEAD");
            refusal.headers().set(HttpHeaderNames.ALLOW, "GET, HEAD");
            return completedFuture(refusal);
        }
        try {
            request.uri().parameters();
        } catch (IllegalArgumentException e) {
            return completedFuture(
                    HttpResponses.text(BAD_REQUEST, "A % in the query is not followed by two hexadecimal digits"));
        }
        return route.answer(request);
    }

    private interface PageMaker {
        CompletableFuture<FullHttpResponse> make(RouteRequest request, Permissions permissions, Executor thread);
    }

    /** Adds a route that needs authentication. */
    private void serve(String path, PageThread maker, PageMaker page) {
        byPath.put(
                path,
                request -> request.caller()
                        .get()
                        .thenCompose(caller -> caller.isOk()
                                ? maker.make(thread -> page.make(request, caller.value(), thread))
                                : completedFuture(HttpResponses.refusal(caller))));
    }

    private static FullHttpResponse readiness(boolean isReady) {
        return isReady ? HttpResponses.text(OK, "ready") : HttpResponses.text(SERVICE_UNAVAILABLE, "not ready");
    }
}
