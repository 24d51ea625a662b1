package io.millrace.grpc.interceptors;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.millrace.core.security.QuotaMeter;
import io.millrace.grpc.call.CallIdentity;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.runtime.Loop;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.QueueServiceGrpc;
import io.millrace.v1.RecordServiceGrpc;
import java.util.Map;

/**
 * Holds the calls that move records to their caller's quota. While a throttle lasts, requests are left unread and a
 * stream has no room for records, so flow control slows down even a client that ignores {@code throttle_time_ms}.
 */
public final class QuotaInterceptor implements ServerInterceptor {
    private static final Map<String, QuotaKind> KINDS = Map.of(
            RecordServiceGrpc.getProduceMethod().getFullMethodName(),
            QuotaKind.PRODUCE,
            RecordServiceGrpc.getProduceBatchesMethod().getFullMethodName(),
            QuotaKind.PRODUCE,
            RecordServiceGrpc.getFetchMethod().getFullMethodName(),
            QuotaKind.FETCH,
            RecordServiceGrpc.getFetchBatchesMethod().getFullMethodName(),
            QuotaKind.FETCH,
            GroupServiceGrpc.getConsumeMethod().getFullMethodName(),
            QuotaKind.FETCH,
            QueueServiceGrpc.getReceiveMethod().getFullMethodName(),
            QuotaKind.FETCH);
    /** So soon a raised quota takes effect. */
    private static final int RECHECK_MS = 1000;

    private final GrpcCalls calls;

    public QuotaInterceptor(GrpcCalls calls) {
        this.calls = calls;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        QuotaKind kind = KINDS.get(call.getMethodDescriptor().getFullMethodName());
        if (kind == null) {
            return next.startCall(call, headers);
        }
        var throttled = new ThrottledCall<>(call, kind);
        return throttled.listeningWith(next.startCall(throttled, headers));
    }

    private final class ThrottledCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
        private final QuotaKind kind;
        private final CallIdentity identity = CallIdentity.current();
        private final Loop loop = calls.currentLoop();
        private final boolean holdsRequests;
        private Runnable onRoom = () -> {};
        private boolean awaitsRoom;
        private boolean isOver;

        ThrottledCall(ServerCall<Q, R> call, QuotaKind kind) {
            super(call);
            this.kind = kind;
            // A reading stream's requests are commits and settlements, and no quota applies to them.
            holdsRequests = kind == QuotaKind.PRODUCE
                    || call.getMethodDescriptor().getType() == MethodDescriptor.MethodType.UNARY;
        }

        @Override
        public void request(int count) {
            int waitMs = holdsRequests ? remainingMs() : 0;
            if (waitMs == 0) {
                super.request(count);
            } else {
                after(waitMs, () -> delegate().request(count));
            }
        }

        @Override
        public boolean isReady() {
            int waitMs = holdsRequests ? 0 : remainingMs();
            if (waitMs > 0 && !awaitsRoom) {
                awaitsRoom = true;
                after(waitMs, () -> {
                    awaitsRoom = false;
                    onRoom.run();
                });
            }
            return waitMs == 0 && super.isReady();
        }

        @Override
        public void sendMessage(R response) {
            int throttleMs = kind == QuotaKind.FETCH ? charge(response) : remainingMs();
            super.sendMessage(throttleMs == 0 ? response : withThrottle(response, throttleMs));
        }

        Listener<Q> listeningWith(Listener<Q> listener) {
            onRoom = listener::onReady;
            return new CallEndListener<>(listener, () -> isOver = true) {
                @Override
                public void onMessage(Q request) {
                    if (kind == QuotaKind.PRODUCE) {
                        charge(request);
                    }
                    super.onMessage(request);
                }
            };
        }

        /** Waits at most the throttle time that the client was sent, or others who share the quota could starve it. */
        private void after(int waitMs, Runnable task) {
            loop.schedule(Math.min(waitMs, RECHECK_MS), () -> {
                if (isOver) {
                    return;
                }
                int leftMs = Math.min(waitMs - RECHECK_MS, remainingMs());
                if (leftMs > 0) {
                    after(leftMs, task);
                } else {
                    task.run();
                }
            });
        }

        private int remainingMs() {
            QuotaMeter meter = calls.meterOf(kind, identity, loop);
            return meter == null ? 0 : meter.remainingMs(loop.nowMs());
        }

        private int charge(Object message) {
            QuotaMeter meter = calls.meterOf(kind, identity, loop);
            return meter == null ? 0 : meter.record(((Message) message).getSerializedSize(), loop.nowMs());
        }
    }

    @SuppressWarnings("unchecked") // A message's builder makes messages of its own type.
    static <R> R withThrottle(R response, int throttleMs) {
        var message = (Message) response;
        FieldDescriptor field = message.getDescriptorForType().findFieldByName("throttle_time_ms");
        return field == null || (int) message.getField(field) >= throttleMs
                ? response
                : (R) message.toBuilder().setField(field, throttleMs).build();
    }
}
