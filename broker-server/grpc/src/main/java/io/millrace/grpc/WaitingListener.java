package io.millrace.grpc;

import java.util.function.Supplier;
import io.grpc.ServerCall;

import io.grpc.ForwardingServerCallListener;

/** Stands in for a call's listener while its password is checked. No request has been asked for, so none arrives. */
final class WaitingListener<Q> extends ForwardingServerCallListener<Q> {
    private boolean isReady;
    private boolean isHalfClosed;
    private boolean isCancelled;

    private ServerCall.Listener<Q> listener = new ServerCall.Listener<>() {
        @Override
        public void onReady() {
            isReady = true;
        }

        @Override
        public void onHalfClose() {
            isHalfClosed = true;
        }

        @Override
        public void onCancel() {
            isCancelled = true;
        }
    };

    void start(Supplier<ServerCall.Listener<Q>> service) {
        if (isCancelled) {
            return;
        }
        listener = service.get();
        if (isReady) {
            listener.onReady();
        }
        if (isHalfClosed) {
            listener.onHalfClose();
        }
    }

    @Override
    protected ServerCall.Listener<Q> delegate() {
        return listener;
    }
}
