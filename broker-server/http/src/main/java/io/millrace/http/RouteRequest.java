package io.millrace.http;

import io.millrace.common.Outcome;
import io.millrace.core.security.Permissions;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A request that has been read. Asking for its caller is what makes that sign in. */
record RouteRequest(
        HttpMethod method,
        QueryStringDecoder uri,
        List<String> hosts,
        String listener,
        Supplier<CompletableFuture<Outcome<Permissions>>> caller) {}
