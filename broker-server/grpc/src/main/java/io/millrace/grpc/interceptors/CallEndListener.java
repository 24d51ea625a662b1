package io.millrace.grpc.interceptors;

import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.ServerCall;

/** Tells a throttled call that it has ended, by completion or by cancellation, so that its timers do nothing. */
class CallEndListener<Q> extends SimpleForwardingServerCallListener<Q> {
    private final Runnable onEnd;

    CallEndListener(ServerCall.Listener<Q> listener, Runnable onEnd) {
        super(listener);
        this.onEnd = onEnd;
    }

    @Override
    public void onComplete() {
        onEnd.run();
        super.onComplete();
    }

    @Override
    public void onCancel() {
        onEnd.run();
        super.onCancel();
    }
}
