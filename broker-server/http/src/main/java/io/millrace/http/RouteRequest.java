package io.millrace.http;

import io.millrace.common.Outcome;
import io.millrace.core.security.Permissions;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A decoded request. Only asking for {@code caller} authenticates it, so public routes check no password. */
record RouteRequest(
        HttpMethod method,
        QueryStringDecoder uri,
        List<String> hosts,
        String listener,
        Supplier<CompletableFuture<Outcome<Permissions>>> caller) {}
