package io.millrace.grpc.interceptors;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.millrace.core.logging.RequestLog;
import io.millrace.core.logging.RequestSource;
import io.millrace.core.logging.RequestTimer;
import io.millrace.core.stats.RequestStats;
import io.millrace.grpc.call.CallIdentity;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.Trailers;
import java.util.ArrayDeque;
import java.util.Queue;

/** Counts each request, also within streams, and times and logs those that get one reply each. Another stream is logged when it ends. */
public final class MetricsInterceptor implements ServerInterceptor {
    private final RequestStats stats;
    private final RequestLog log;

    public MetricsInterceptor(RequestStats stats, RequestLog log) {
        this.log = log;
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
        var timed = new TimedCall<>(call, api, log, isTimed);
        return new SimpleForwardingServerCallListener<>(next.startCall(timed, headers)) {
            @Override
            public void onMessage(Q request) {
                api.onRequest();
                if (isTimed) {
                    timed.unansweredSinceNs.add(System.nanoTime());
                }
                if (request instanceof FetchRequest fetch) {
                    timed.intendedWaitMs = fetch.getMaxWaitMs();
                }
                super.onMessage(request);
            }

            @Override
            public void onCancel() {
                timed.logUnanswered(Status.Code.CANCELLED.name());
                super.onCancel();
            }
        };
    }

    private static final class TimedCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
        /** A stream reads no more while it has too many. */
        final Queue<Long> unansweredSinceNs = new ArrayDeque<>(1);

        long intendedWaitMs;
        private final RequestStats.Api api;
        private final RequestLog log;
        private final RequestSource source =
                CallIdentity.current().permissions().source();
        private final long openedNs = System.nanoTime();
        private boolean isStreamToLog;

        TimedCall(ServerCall<Q, R> call, RequestStats.Api api, RequestLog log, boolean isTimed) {
            super(call);
            this.log = log;
            isStreamToLog = !isTimed;
            this.api = api;
        }

        @Override
        public void sendMessage(R response) {
            stopOldest(RequestLog.SUCCESS);
            super.sendMessage(response);
        }

        @Override
        public void close(Status status, Metadata trailers) {
            String outcome = status.isOk()
                    ? RequestLog.SUCCESS
                    : requireNonNullElse(
                            trailers.get(Trailers.ERROR), status.getCode().name());
            stopOldest(outcome);
            logUnanswered(outcome);
            super.close(status, trailers);
        }

        /** A call that its client gave up on may well be slow. A stream lasts as long as its client wants, so it never is. */
        void logUnanswered(String outcome) {
            Long sinceNs = unansweredSinceNs.poll();
            unansweredSinceNs.clear();
            if (sinceNs != null) {
                log(sinceNs, intendedWaitMs, outcome);
            } else if (isStreamToLog) {
                isStreamToLog = false;
                log(openedNs, Long.MAX_VALUE, outcome);
            }
        }

        private void stopOldest(String outcome) {
            Long sinceNs = unansweredSinceNs.poll();
            if (sinceNs != null) {
                long tookNs = System.nanoTime() - sinceNs;
                api.onResponse(tookNs);
                if (log.mayLog(tookNs)) {
                    log(sinceNs, intendedWaitMs, outcome);
                }
            }
        }

        private void log(long sinceNs, long waitMs, String outcome) {
            var timer = new RequestTimer(sinceNs);
            timer.allowWait(waitMs);
            timer.markAnswered();
            log.onFinished(source, timer, outcome);
        }
    }
}
