package io.millrace.grpc.interceptors;

import static java.util.Objects.requireNonNull;

import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.millrace.core.limits.AddressPermit;
import io.millrace.grpc.call.CallIdentity;

/**
 * Settles a connection's {@link AddressPermit}. It runs after {@link AuthenticationInterceptor}, which lets only nodes
 * call the internal services.
 */
public final class AddressLimitInterceptor implements ServerInterceptor {
    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        AddressPermit permit = requireNonNull(CallIdentity.CONNECTION.get()).addressPermit();
        if (permit != null && !AuthenticationInterceptor.isForClients(call)) {
            permit.exempt();
        } else if (permit != null && permit.isProvisional()) {
            permit.refuse();
            return new ServerCall.Listener<>() {};
        }
        return next.startCall(call, headers);
    }
}
