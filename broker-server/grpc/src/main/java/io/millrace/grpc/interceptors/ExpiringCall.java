package io.millrace.grpc.interceptors;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.millrace.common.ErrorCode;
import io.millrace.grpc.call.Statuses;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Ends a stream with UNAUTHENTICATED when its Bearer token expires. To the service, the client seems to have cancelled it.
 * The lock is for services that send from a partition's shard: gRPC throws if a message follows the close.
 */
final class ExpiringCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
    private boolean isClosed;
    private volatile boolean hasExpired;

    ExpiringCall(ServerCall<Q, R> call) {
        super(call);
    }

    /** Returns the listener that gRPC must get in place of {@code service}. */
    ServerCall.Listener<Q> endAfter(long delayMs, ScheduledExecutorService loop, ServerCall.Listener<Q> service) {
        Future<?> timer = loop.schedule(() -> expire(service), delayMs, MILLISECONDS);
        return new ServerCall.Listener<>() {
            @Override
            public void onMessage(Q request) {
                unlessExpired(() -> service.onMessage(request));
            }

            @Override
            public void onHalfClose() {
                unlessExpired(service::onHalfClose);
            }

            @Override
            public void onReady() {
                unlessExpired(service::onReady);
            }

            @Override
            public void onComplete() {
                timer.cancel(false);
                unlessExpired(service::onComplete);
            }

            @Override
            public void onCancel() {
                timer.cancel(false);
                unlessExpired(service::onCancel);
            }
        };
    }

    @Override
    public synchronized void sendHeaders(Metadata headers) {
        unlessExpired(() -> super.sendHeaders(headers));
    }

    @Override
    public synchronized void sendMessage(R message) {
        unlessExpired(() -> super.sendMessage(message));
    }

    @Override
    public synchronized void close(Status status, Metadata trailers) {
        isClosed = true;
        unlessExpired(() -> super.close(status, trailers));
    }

    @Override
    public boolean isCancelled() {
        return hasExpired || super.isCancelled();
    }

    private void expire(ServerCall.Listener<Q> service) {
        if (closeAsExpired()) {
            service.onCancel();
        }
    }

    private synchronized boolean closeAsExpired() {
        if (isClosed) {
            return false;
        }
        hasExpired = true;
        StatusRuntimeException refusal = Statuses.status(
                ErrorCode.SASL_AUTHENTICATION_FAILED, "The call's token has expired; call again with a new one");
        super.close(refusal.getStatus(), requireNonNull(refusal.getTrailers()));
        return true;
    }

    private void unlessExpired(Runnable action) {
        if (!hasExpired) {
            action.run();
        }
    }
}
