package io.millrace.grpc.interceptors;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.health.v1.HealthGrpc;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.grpc.call.Statuses;
import io.millrace.v1.DiagnosticsServiceGrpc;
import io.netty.channel.Channel;
import io.netty.util.concurrent.EventExecutor;
import java.util.Set;

/**
 * While a shard is stuck, new connections run on the acceptor's thread. They may check the broker's health and collect its
 * diagnostics. Every other call is UNAVAILABLE, so that the client tries another broker.
 */
public final class StuckShardInterceptor implements ServerInterceptor {
    private static final Set<String> SERVED = Set.of(
            HealthGrpc.getCheckMethod().getFullMethodName(),
            DiagnosticsServiceGrpc.getCollectDiagnosticsMethod().getFullMethodName());

    private static final int RECOVERY_POLL_MS = 20;

    private final MetadataCache metadata;
    private final EventExecutor acceptor;

    public StuckShardInterceptor(MetadataCache metadata, EventExecutor acceptor) {
        this.metadata = metadata;
        this.acceptor = acceptor;
    }

    /** Closes a connection of the acceptor's once no shard is stuck, so that its client connects to a shard. */
    public void closeAfterRecovery(Channel connection) {
        if (!acceptor.inEventLoop() || !connection.isOpen()) {
            return;
        }
        acceptor.schedule(
                () -> {
                    if (metadata.stuckShards() == 0) {
                        connection.close();
                    } else {
                        closeAfterRecovery(connection);
                    }
                },
                RECOVERY_POLL_MS,
                MILLISECONDS);
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        if (!acceptor.inEventLoop()
                || SERVED.contains(call.getMethodDescriptor().getFullMethodName())) {
            return next.startCall(call, headers);
        }
        call.close(
                Status.UNAVAILABLE.withDescription("Broker " + metadata.nodeId() + " has a stuck shard"),
                Statuses.trailers("BROKER_NOT_AVAILABLE"));
        return new ServerCall.Listener<>() {};
    }
}
