package io.millrace.grpc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthGrpc;
import io.millrace.core.security.Rights;
import io.millrace.core.security.Session;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.metadata.Outcome;
import io.millrace.v1.ClientIdHeader;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Stands in front of every method: finds out who is calling, and keeps all but nodes out of the internal services. */
final class SignInCheck implements ServerInterceptor {
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
    /** The services that are not named here are for nodes, so a new one starts out closed. */
    private static final List<String> FOR_CLIENTS = List.of("millrace.v1.", "grpc.health.", "grpc.reflection.");

    private final Map<SocketAddress, GrpcConnection> connections;
    private final Calls calls;

    SignInCheck(Map<SocketAddress, GrpcConnection> connections, Calls calls) {
        this.connections = connections;
        this.calls = calls;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        GrpcConnection connection = requireNonNull(
                connections.get(requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR))));
        return Contexts.interceptCall(
                Context.current().withValue(Identity.CONNECTION, connection),
                call,
                headers,
                (same, sameHeaders) -> identify(connection.session(), call, headers, next));
    }

    private <Q, R> ServerCall.Listener<Q> identify(
            Session session, ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        String method = call.getMethodDescriptor().getFullMethodName();
        if (method.equals(HealthGrpc.getCheckMethod().getFullMethodName())) {
            return next.startCall(call, headers); // Load balancers have no password.
        }

        CompletableFuture<Outcome<Rights>> caller = session.identify(headers.get(AUTHORIZATION), calls.currentShard());
        if (caller.isDone()) {
            return admit(caller.join(), session, call, headers, next);
        }
        var waiting = new WaitingListener<Q>();
        caller.thenRun(Context.current()
                .wrap(() -> waiting.start(() -> admit(caller.join(), session, call, headers, next))));
        return waiting;
    }

    private <Q, R> ServerCall.Listener<Q> admit(
            Outcome<Rights> caller,
            Session session,
            ServerCall<Q, R> call,
            Metadata headers,
            ServerCallHandler<Q, R> next) {
        Outcome<Rights> rights =
                FOR_CLIENTS.stream().anyMatch(call.getMethodDescriptor().getFullMethodName()::startsWith)
                        ? caller
                        : caller.flatMap(known ->
                                session.gate().checkNode(known.caller()).and(caller));
        if (rights.isOk()) {
            var identity = new Identity(rights.value(), session.gate(), ClientIdHeader.in(headers));
            return Contexts.interceptCall(Context.current().withValue(Identity.KEY, identity), call, headers, next);
        }
        StatusRuntimeException refusal = Statuses.status(rights.error(), rights.message());
        long delayMs = !headers.containsKey(AUTHORIZATION)
                ? 0
                : session.gate().protection().get(SecuritySettings.FAILURE_DELAY_MS);
        calls.currentShard()
                .schedule(
                        () -> call.close(refusal.getStatus(), requireNonNull(refusal.getTrailers())),
                        delayMs,
                        MILLISECONDS);
        return new ServerCall.Listener<>() {};
    }
}
