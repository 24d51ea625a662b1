package io.millrace.grpc.interceptors;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthGrpc;
import io.millrace.common.Outcome;
import io.millrace.core.security.CallAuthentication;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.grpc.call.CallIdentity;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.grpc.call.GrpcConnection;
import io.millrace.grpc.call.Statuses;
import io.millrace.v1.ClientIdHeader;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** Stands in front of every method: finds out who is calling, and keeps all but nodes out of the internal services. */
public final class AuthenticationInterceptor implements ServerInterceptor {
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
    /** The services that are not named here are for nodes, so a new one starts out closed. */
    private static final List<String> FOR_CLIENTS = List.of("millrace.v1.", "grpc.health.", "grpc.reflection.");

    private final Map<SocketAddress, GrpcConnection> connections;
    private final GrpcCalls calls;

    public AuthenticationInterceptor(Map<SocketAddress, GrpcConnection> connections, GrpcCalls calls) {
        this.connections = connections;
        this.calls = calls;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        GrpcConnection connection = requireNonNull(
                connections.get(requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR))));
        return Contexts.interceptCall(
                Context.current().withValue(CallIdentity.CONNECTION, connection),
                call,
                headers,
                (same, sameHeaders) -> identify(connection.session(), call, headers, next));
    }

    static boolean isForClients(ServerCall<?, ?> call) {
        return FOR_CLIENTS.stream().anyMatch(call.getMethodDescriptor().getFullMethodName()::startsWith);
    }

    private <Q, R> ServerCall.Listener<Q> identify(
            ConnectionSession session, ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        String method = call.getMethodDescriptor().getFullMethodName();
        if (method.equals(HealthGrpc.getCheckMethod().getFullMethodName())) {
            return next.startCall(call, headers); // Load balancers have no password.
        }

        CompletableFuture<Outcome<CallAuthentication>> caller = session.identify(
                headers.get(AUTHORIZATION),
                requireNonNull(call.getMethodDescriptor().getBareMethodName()),
                ClientIdHeader.in(headers),
                calls.currentShard());
        if (caller.isDone()) {
            return admit(caller.join(), session, call, headers, next);
        }
        var waiting = new BufferingListener<Q>();
        caller.thenRun(Context.current()
                .wrap(() -> waiting.start(() -> admit(caller.join(), session, call, headers, next))));
        return waiting;
    }

    private <Q, R> ServerCall.Listener<Q> admit(
            Outcome<CallAuthentication> authentication,
            ConnectionSession session,
            ServerCall<Q, R> call,
            Metadata headers,
            ServerCallHandler<Q, R> next) {
        Outcome<Permissions> caller = authentication.map(CallAuthentication::permissions);
        Outcome<Permissions> permissions = isForClients(call)
                ? caller
                : caller.flatMap(
                        known -> session.authenticator().checkNode(known).and(caller));
        if (permissions.isOk()) {
            var identity = new CallIdentity(
                    permissions.value(),
                    session.authenticator(),
                    permissions.value().source().clientId());
            Context context = Context.current().withValue(CallIdentity.KEY, identity);
            OptionalLong msUntilExpiry = authentication.value().msUntilExpiry();
            if (msUntilExpiry.isEmpty() || call.getMethodDescriptor().getType() == MethodDescriptor.MethodType.UNARY) {
                return Contexts.interceptCall(context, call, headers, next);
            }
            var expiring = new ExpiringCall<>(call);
            return expiring.endAfter(
                    msUntilExpiry.getAsLong(),
                    calls.currentShard(),
                    Contexts.interceptCall(context, expiring, headers, next));
        }
        StatusRuntimeException refusal = Statuses.status(permissions.error(), permissions.message());
        long delayMs = !headers.containsKey(AUTHORIZATION)
                ? 0
                : session.authenticator().listener().get(SecuritySettings.FAILURE_DELAY_MS);
        calls.currentShard()
                .schedule(
                        () -> call.close(refusal.getStatus(), requireNonNull(refusal.getTrailers())),
                        delayMs,
                        MILLISECONDS);
        return new ServerCall.Listener<>() {};
    }
}
