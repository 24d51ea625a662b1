package io.millrace.grpc;

import com.google.protobuf.MessageLite;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.millrace.metadata.ErrorCode;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Turns new calls away while the open ones hold too much: waiting writes, and replies that nobody reads. A unary call
 * counts with its request and its reply. A stream bounds its own messages, so only its being open counts.
 */
final class CallBudget implements ServerInterceptor {
    /** A write is held about three times over: as it came, encoded, and on its way to the log. */
    private static final long MAX_HELD_BYTES = Runtime.getRuntime().maxMemory() / 8;

    private static final int BYTES_PER_CALL = 4 << 10;

    private final AtomicLong heldBytes = new AtomicLong();

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        if (heldBytes.get() > MAX_HELD_BYTES) {
            call.close(
                    Status.RESOURCE_EXHAUSTED.withDescription("This broker has too many calls open; try again shortly"),
                    Statuses.trailers(ErrorCode.THROTTLING_QUOTA_EXCEEDED.name()));
            return new ServerCall.Listener<>() {};
        }
        var charged = new ChargedCall<>(call);
        return charged.listeningWith(next.startCall(charged, headers));
    }

    private final class ChargedCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
        private long ownBytes;

        ChargedCall(ServerCall<Q, R> call) {
            super(call);
        }

        @Override
        public void sendMessage(R reply) {
            chargeFor(reply);
            super.sendMessage(reply);
        }

        Listener<Q> listeningWith(Listener<Q> listener) {
            charge(BYTES_PER_CALL);
            return new SimpleForwardingServerCallListener<>(listener) {
                @Override
                public void onMessage(Q request) {
                    chargeFor(request);
                    super.onMessage(request);
                }

                @Override
                public void onComplete() {
                    charge(-ownBytes);
                    super.onComplete();
                }

                @Override
                public void onCancel() {
                    charge(-ownBytes);
                    super.onCancel();
                }
            };
        }

        private void chargeFor(Object message) {
            if (getMethodDescriptor().getType() == MethodType.UNARY) {
                charge(((MessageLite) message).getSerializedSize());
            }
        }

        private void charge(long bytes) {
            ownBytes += bytes;
            heldBytes.addAndGet(bytes);
        }
    }
}
