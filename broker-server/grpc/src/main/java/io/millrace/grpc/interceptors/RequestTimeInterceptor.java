package io.millrace.grpc.interceptors;

import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.RequestQuotas;
import io.millrace.grpc.call.CallIdentity;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.runtime.Loop;

/**
 * Holds clients' calls to {@code request_percentage}. It charges the time that the shard spends on a call's requests
 * and responses, and over the quota leaves the next request unread for the throttle time.
 */
public final class RequestTimeInterceptor implements ServerInterceptor {
    private final GrpcCalls calls;
    private final RequestQuotas quotas;

    public RequestTimeInterceptor(GrpcCalls calls, RequestQuotas quotas) {
        this.calls = calls;
        this.quotas = quotas;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        if (!call.getMethodDescriptor().getFullMethodName().startsWith("millrace.v1.")) {
            return next.startCall(call, headers);
        }
        Permissions permissions = CallIdentity.current().permissions();
        // A stream is wrapped in any case, since it may outlast the setting of a quota.
        if (call.getMethodDescriptor().getType() == MethodDescriptor.MethodType.UNARY
                && quotas.requestTimeOf(permissions) == null) {
            return next.startCall(call, headers);
        }
        var metered = new MeteredCall<>(call, permissions);
        return metered.listeningWith(next.startCall(metered, headers));
    }

    private final class MeteredCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
        private final Permissions permissions;
        private final Loop loop = calls.currentLoop();
        private int throttleMs;

        /** A response that is sent while a request is handled must not be charged twice. */
        private boolean isMeasuring;

        private boolean isOver;

        MeteredCall(ServerCall<Q, R> call, Permissions permissions) {
            super(call);
            this.permissions = permissions;
        }

        @Override
        public void request(int count) {
            RequestQuotas.RequestTime quota = quotas.requestTimeOf(permissions);
            throttleMs = quota == null ? 0 : quota.throttle();
            if (throttleMs == 0) {
                super.request(count);
                return;
            }
            loop.schedule(throttleMs, () -> {
                if (!isOver) {
                    delegate().request(count);
                }
            });
        }

        @Override
        public void sendMessage(R response) {
            R reported = throttleMs == 0 ? response : QuotaInterceptor.withThrottle(response, throttleMs);
            throttleMs = 0;
            measure(() -> super.sendMessage(reported));
        }

        Listener<Q> listeningWith(Listener<Q> listener) {
            return new CallEndListener<>(listener, () -> isOver = true) {
                @Override
                public void onMessage(Q request) {
                    measure(() -> super.onMessage(request));
                }

                @Override
                public void onHalfClose() {
                    measure(super::onHalfClose);
                }
            };
        }

        private void measure(Runnable work) {
            RequestQuotas.RequestTime quota = isMeasuring ? null : quotas.requestTimeOf(permissions);
            if (quota == null) {
                work.run();
                return;
            }
            long startNs = System.nanoTime();
            isMeasuring = true;
            try {
                work.run();
            } finally {
                isMeasuring = false;
                quota.chargeSince(startNs);
            }
        }
    }
}
