package io.millrace.grpc;

import io.grpc.ForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.StatusRuntimeException;
import io.millrace.metadata.ErrorCode;
import java.util.Objects;

/** Ends a call whose request is refused, or takes too much memory. To the service it looks as if the caller had left. */
final class RefusingListener extends ForwardingServerCallListener<Object> {
    private final ChargedCall<?, ?> call;
    private ServerCall.Listener<Object> service;

    RefusingListener(ChargedCall<?, ?> call, ServerCall.Listener<Object> service) {
        this.call = call;
        this.service = service;
        ArrivingRequest.onEviction(this::evict);
    }

    @Override
    public void onMessage(Object request) {
        if (!(request instanceof BoundedRequests.Parsed parsed)) {
            refuse((StatusRuntimeException) request);
        } else if (call.tryCharge(parsed.bytes())) {
            service.onMessage(parsed.request());
        } else {
            refuse(ChargedCall.noRoomFor("The request", parsed.bytes()));
        }
    }

    @Override
    protected ServerCall.Listener<Object> delegate() {
        return service;
    }

    private void evict(String reason) {
        try {
            refuse(Statuses.status(ErrorCode.THROTTLING_QUOTA_EXCEEDED, "The call is ended: " + reason));
        } catch (IllegalStateException alreadyClosed) {
            // Its service has just ended it, which frees the memory too.
        }
    }

    private void refuse(StatusRuntimeException refusal) {
        service.onCancel();
        service = new ServerCall.Listener<>() {};
        call.close(refusal.getStatus(), Objects.requireNonNullElseGet(refusal.getTrailers(), Metadata::new));
    }
}
