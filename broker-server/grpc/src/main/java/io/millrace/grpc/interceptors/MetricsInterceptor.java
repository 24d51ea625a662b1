package io.millrace.grpc.interceptors;

import static java.util.Objects.requireNonNull;

import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.millrace.core.stats.RequestStats;
import io.millrace.v1.RecordServiceGrpc;
import java.util.ArrayDeque;
import java.util.Queue;

/** Counts each request, also within streams, and times those that get one reply each. */
public final class MetricsInterceptor implements ServerInterceptor {
    private final RequestStats stats;

    public MetricsInterceptor(RequestStats stats) {
        this.stats = stats;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        MethodDescriptor<Q, R> method = call.getMethodDescriptor();
        RequestStats.Api api = stats.of("grpc", requireNonNull(method.getBareMethodName()));
        boolean isTimed = method.getType() == MethodDescriptor.MethodType.UNARY
                || method.getFullMethodName()
                        .equals(RecordServiceGrpc.getProduceBatchesMethod().getFullMethodName());
        var timed = new TimedCall<>(call, api);
        return new SimpleForwardingServerCallListener<>(next.startCall(timed, headers)) {
            @Override
            public void onMessage(Q request) {
                api.onRequest();
                if (isTimed) {
                    timed.unansweredSinceNs.add(System.nanoTime());
                }
                super.onMessage(request);
            }
        };
    }

    private static final class TimedCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
        /** A stream reads no more while it has too many. */
        final Queue<Long> unansweredSinceNs = new ArrayDeque<>(1);

        private final RequestStats.Api api;

        TimedCall(ServerCall<Q, R> call, RequestStats.Api api) {
            super(call);
            this.api = api;
        }

        @Override
        public void sendMessage(R response) {
            stopOldest();
            super.sendMessage(response);
        }

        @Override
        public void close(Status status, Metadata trailers) {
            stopOldest();
            super.close(status, trailers);
        }

        private void stopOldest() {
            Long sinceNs = unansweredSinceNs.poll();
            if (sinceNs != null) {
                api.onResponse(System.nanoTime() - sinceNs);
            }
        }
    }
}
