package io.millrace.grpc.interceptors;

import io.grpc.ServerCall;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Stands in for a call's listener while its password or token is checked, and then passes on what has happened meanwhile. */
final class BufferingListener<Q> extends ServerCall.Listener<Q> {
    /** A service that is starting asks for its first requests, and gRPC delivers them at once. */
    private final Queue<Consumer<ServerCall.Listener<Q>>> events = new ArrayDeque<>();

    private ServerCall.@Nullable Listener<Q> service;
    private boolean isCancelled;
    private boolean isTelling;

    void start(Supplier<ServerCall.Listener<Q>> starter) {
        if (!isCancelled) {
            service = starter.get();
            tell(any -> {});
        }
    }

    @Override
    public void onMessage(Q request) {
        tell(listener -> listener.onMessage(request));
    }

    @Override
    public void onHalfClose() {
        tell(ServerCall.Listener::onHalfClose);
    }

    @Override
    public void onReady() {
        tell(ServerCall.Listener::onReady);
    }

    @Override
    public void onComplete() {
        tell(ServerCall.Listener::onComplete);
    }

    @Override
    public void onCancel() {
        isCancelled = true;
        tell(ServerCall.Listener::onCancel);
    }

    private void tell(Consumer<ServerCall.Listener<Q>> event) {
        events.add(event);
        if (service == null || isTelling) {
            return;
        }
        isTelling = true;
        try {
            while (!events.isEmpty()) {
                events.remove().accept(service);
            }
        } finally {
            isTelling = false;
        }
    }
}
