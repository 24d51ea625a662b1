package io.millrace.grpc;

import io.grpc.ForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.StatusRuntimeException;
import java.util.Objects;

/** Ends a call whose request {@link BoundedRequests} has refused. To the service it looks as if the caller had left. */
final class RefusingListener extends ForwardingServerCallListener<Object> {
    private final ServerCall<?, ?> call;
    private ServerCall.Listener<Object> service;

    RefusingListener(ServerCall<?, ?> call, ServerCall.Listener<Object> service) {
        this.call = call;
        this.service = service;
    }

    @Override
    public void onMessage(Object request) {
        if (request instanceof StatusRuntimeException refusal) {
            service.onCancel();
            service = new ServerCall.Listener<>() {};
            call.close(refusal.getStatus(), Objects.requireNonNullElseGet(refusal.getTrailers(), Metadata::new));
        } else {
            service.onMessage(request);
        }
    }

    @Override
    protected ServerCall.Listener<Object> delegate() {
        return service;
    }
}
