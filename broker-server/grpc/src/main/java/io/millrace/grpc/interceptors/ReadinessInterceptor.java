package io.millrace.grpc.interceptors;

import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.grpc.call.Statuses;
import io.millrace.v1.OperationsServiceGrpc;

/** Rejects calls with UNAVAILABLE while the broker's image is still empty or incomplete. */
public final class ReadinessInterceptor implements ServerInterceptor {
    private final MetadataCache metadata;

    public ReadinessInterceptor(MetadataCache metadata) {
        this.metadata = metadata;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        // DescribeNode is exempt: an operator needs it most when the broker cannot start.
        if (metadata.hasStarted() || isDescribeNode(call)) {
            return next.startCall(call, headers);
        }
        String reason =
                "Broker " + metadata.nodeId() + " is not ready: it is recovering its logs or waiting for the quorum";
        call.close(Status.UNAVAILABLE.withDescription(reason), Statuses.trailers("BROKER_NOT_AVAILABLE"));
        return new ServerCall.Listener<>() {};
    }

    private static boolean isDescribeNode(ServerCall<?, ?> call) {
        return call.getMethodDescriptor()
                .getFullMethodName()
                .equals(OperationsServiceGrpc.getDescribeNodeMethod().getFullMethodName());
    }
}
