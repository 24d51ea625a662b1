package io.millrace.grpc.services;

import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.stub.StreamObserver;
import io.millrace.core.call.CallContext;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.grpc.call.GrpcCalls;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The standard health service, which follows the broker's readiness. */
public final class HealthService extends HealthGrpc.HealthImplBase {
    private static final int WATCH_INTERVAL_MS = 250;

    private final MetadataCache metadata;
    private final GrpcCalls calls;

    private final Set<String> services = new HashSet<>(Set.of("", HealthGrpc.SERVICE_NAME));

    /** Knows the listener's other services, itself, and the empty name, which stands for the whole server. */
    public HealthService(MetadataCache metadata, GrpcCalls calls, List<ServerServiceDefinition> others) {
        others.forEach(service -> services.add(service.getServiceDescriptor().getName()));
        this.metadata = metadata;
        this.calls = calls;
    }

    @Override
    public void check(HealthCheckRequest request, StreamObserver<HealthCheckResponse> responses) {
        ServingStatus status = statusOf(request);
        if (status == ServingStatus.SERVICE_UNKNOWN) {
            responses.onError(
                    Status.NOT_FOUND.withDescription("No such service").asRuntimeException());
        } else {
            responses.onNext(HealthCheckResponse.newBuilder().setStatus(status).build());
            responses.onCompleted();
        }
    }

    @Override
    public void watch(HealthCheckRequest request, StreamObserver<HealthCheckResponse> responses) {
        reportChanges(calls.begin(responses), request, responses, ServingStatus.UNKNOWN);
    }

    private void reportChanges(
            CallContext call,
            HealthCheckRequest request,
            StreamObserver<HealthCheckResponse> responses,
            ServingStatus last) {
        if (call.isOver()) {
            return;
        }
        ServingStatus status = statusOf(request);
        if (status != last) {
            responses.onNext(HealthCheckResponse.newBuilder().setStatus(status).build());
        }
        call.loop().schedule(WATCH_INTERVAL_MS, () -> reportChanges(call, request, responses, status));
    }

    private ServingStatus statusOf(HealthCheckRequest request) {
        if (!services.contains(request.getService())) {
            return ServingStatus.SERVICE_UNKNOWN;
        }
        return metadata.isReady() ? ServingStatus.SERVING : ServingStatus.NOT_SERVING;
    }
}
