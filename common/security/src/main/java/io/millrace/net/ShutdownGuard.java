package io.millrace.net;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;

/**
 * Lets any thread shut a channel down while its calls are in use: the calls end through their listeners, and never
 * throw.
 *
 * <p>If a call has waited for the channel's first name lookup, gRPC ends it by cancelling it on the caller's behalf.
 * The caller's next method call then throws, as if the caller had used a call that it cancelled itself.
 */
public final class ShutdownGuard implements ClientInterceptor {
    /** Only this exception message tells the case from real misuse. {@code ChannelShutdownTest} fails if it changes. */
    private static final String CANCELLED = "call was cancelled";

    @Override
    public <Q, R> ClientCall<Q, R> interceptCall(MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
        return new GuardedCall<>(next.newCall(method, options));
    }

    private static void rethrowUnlessCancelled(IllegalStateException e) {
        if (!CANCELLED.equals(e.getMessage())) {
            throw e;
        }
    }

    private static final class GuardedCall<Q, R> extends SimpleForwardingClientCall<Q, R> {
        private volatile boolean endedBeforeStart;

        GuardedCall(ClientCall<Q, R> call) {
            super(call);
        }

        @Override
        public void start(Listener<R> listener, Metadata headers) {
            try {
                super.start(listener, headers);
            } catch (IllegalStateException e) {
                rethrowUnlessCancelled(e);
                endedBeforeStart = true;
                listener.onClose(Status.UNAVAILABLE.withDescription("The channel was shut down"), new Metadata());
            }
        }

        @Override
        public void request(int count) {
            if (!endedBeforeStart) {
                super.request(count);
            }
        }

        @Override
        public boolean isReady() {
            return !endedBeforeStart && super.isReady();
        }

        @Override
        public void sendMessage(Q message) {
            if (!endedBeforeStart) {
                try {
                    super.sendMessage(message);
                } catch (IllegalStateException e) {
                    rethrowUnlessCancelled(e);
                }
            }
        }

        @Override
        public void halfClose() {
            if (!endedBeforeStart) {
                try {
                    super.halfClose();
                } catch (IllegalStateException e) {
                    rethrowUnlessCancelled(e);
                }
            }
        }
    }
}
