package io.millrace.grpc.call;

import com.google.protobuf.Message;
import io.grpc.Context;
import io.grpc.ForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.StatusRuntimeException;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CountedRequest;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;

/**
 * Parses a call's requests, once the shard has time for those of many fields. It ends a call whose request is refused, or
 * takes too much memory; to the service that looks as if the caller had left.
 */
final class RequestParsingListener extends ForwardingServerCallListener<Object> {

    /** So many are parsed in about a millisecond. */
    private static final int MAX_FIELDS_AT_ONCE = 10_000;

    private static final ServerCall.Listener<Object> NO_SERVICE = new ServerCall.Listener<>() {};

    private final ChargedCall<?, ?> call;
    private final GrpcCalls calls;
    private ServerCall.Listener<Object> service;

    /** Events that wait behind a request of many fields, with that one first. gRPC's flow control bounds them. */
    private final Queue<Runnable> deferred = new ArrayDeque<>(0);

    RequestParsingListener(ChargedCall<?, ?> call, ServerCall.Listener<Object> service, GrpcCalls calls) {
        this.call = call;
        this.service = service;
        this.calls = calls;
        call.whenClosed(this::onComplete);
        InboundRequestTracer.onEviction(
                reason -> end(Statuses.status(ErrorCode.THROTTLING_QUOTA_EXCEEDED, "The call is ended: " + reason)));
    }

    @Override
    public void onMessage(Object message) {
        if (!(message instanceof CountedRequest request)) {
            inOrder(() -> refuse((StatusRuntimeException) message));
            return;
        }
        if (request.fields() <= MAX_FIELDS_AT_ONCE || !deferred.isEmpty()) {
            inOrder(() -> deliver(request));
            return;
        }
        call.holdUnparsed(CountedRequest.chargeFor(request.bytes().size()));
        deferred.add(() -> {
            // A stream's service charges only for what it keeps of a request, so this charge lasts while it works.
            if (call.getMethodDescriptor().getType().clientSendsOneMessage()) {
                call.holdUnparsed(0);
            }
            deliver(request);
            call.holdUnparsed(0);
        });
        calls.scheduler()
                .whenShardHasTime(calls.currentLoop(), Context.current().wrap(this::runDeferred));
    }

    @Override
    public void onHalfClose() {
        inOrder(super::onHalfClose);
    }

    @Override
    public void onCancel() {
        detachService().onCancel();
    }

    @Override
    public void onComplete() {
        detachService().onComplete();
    }

    @Override
    protected ServerCall.Listener<Object> delegate() {
        return service;
    }

    /**
     * An ended call's charges are released, so its service's state must be too. gRPC keeps this listener for as long as the
     * client leaves its half of the stream open.
     */
    private ServerCall.Listener<Object> detachService() {
        deferred.clear();
        call.holdUnparsed(0);
        ServerCall.Listener<Object> detached = service;
        service = NO_SERVICE;
        return detached;
    }

    private void inOrder(Runnable event) {
        if (deferred.isEmpty()) {
            event.run();
        } else {
            deferred.add(event);
        }
    }

    /** gRPC would end the call for what a service throws, but on the loop that would stop the node. */
    private void runDeferred() {
        try {
            for (Runnable event = deferred.peek(); event != null; event = deferred.peek()) {
                event.run();
                deferred.poll();
            }
        } catch (RuntimeException e) {
            end(Statuses.of(e));
        }
    }

    private void deliver(CountedRequest request) {
        if (!call.tryCharge(request.charge())) {
            refuse(ChargedCall.noRoomFor("The request", request.charge()));
            return;
        }
        Outcome<Message> parsed = request.parse();
        if (parsed.isOk()) {
            service.onMessage(parsed.value());
        } else {
            refuse(Statuses.status(parsed.error(), parsed.message()));
        }
    }

    private void end(StatusRuntimeException refusal) {
        try {
            refuse(refusal);
        } catch (IllegalStateException alreadyClosed) {
            // Its service has just ended it, which frees the memory too.
        }
    }

    private void refuse(StatusRuntimeException refusal) {
        onCancel();
        call.close(refusal.getStatus(), Objects.requireNonNullElseGet(refusal.getTrailers(), Metadata::new));
    }
}
