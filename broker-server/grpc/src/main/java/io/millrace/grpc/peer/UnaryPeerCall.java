package io.millrace.grpc.peer;

import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientStreamTracer;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.millrace.common.Outcome;
import io.millrace.core.peer.PeerTransport;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** One unary call to another broker, whose failure tells "not sent" from "no answer". */
final class UnaryPeerCall<Q, R> extends ClientCall.Listener<R> {
    private final int brokerId;
    private final ClientCall<Q, R> call;
    private final CompletableFuture<Outcome<R>> response = new CompletableFuture<>();
    private volatile boolean hadConnection;

    UnaryPeerCall(int brokerId, Channel channel, MethodDescriptor<Q, R> method, long timeoutMs) {
        this.brokerId = brokerId;
        var options = CallOptions.DEFAULT
                .withDeadlineAfter(timeoutMs, TimeUnit.MILLISECONDS)
                .withStreamTracerFactory(new ConnectionWatch());
        // In a client's context, gRPC would cancel the call with that client's, even if it must outlive it.
        Context outer = Context.ROOT.attach();
        try {
            this.call = channel.newCall(method, options);
        } finally {
            Context.ROOT.detach(outer);
        }
    }

    /** Completing or cancelling the result cancels the call. */
    <T> CompletableFuture<Outcome<T>> send(Q request, Function<R, Outcome<T>> reader) {
        call.start(this, new Metadata());
        call.request(1);
        call.sendMessage(request);
        call.halfClose();
        CompletableFuture<Outcome<T>> result = response.thenApply(outcome -> outcome.flatMap(reader));
        result.whenComplete((outcome, cancellation) -> {
            if (!response.isDone()) {
                call.cancel("abandoned", null);
            }
        });
        return result;
    }

    @Override
    public void onMessage(R message) {
        response.complete(Outcome.ok(message));
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        if (response.isDone()) {
            return;
        }
        String reason = status.getCode() + ": " + status.getDescription();
        // A cancelled call may still be racing to a connection, so only the channel's own verdict counts as not sent.
        boolean wasNotSent = !hadConnection && status.getCode() == Status.Code.UNAVAILABLE;
        response.complete(
                wasNotSent ? PeerTransport.notSent(brokerId, reason) : PeerTransport.noAnswer(brokerId, reason));
    }

    private final class ConnectionWatch extends ClientStreamTracer.Factory {
        @Override
        public ClientStreamTracer newClientStreamTracer(ClientStreamTracer.StreamInfo info, Metadata headers) {
            return new ClientStreamTracer() {
                @Override
                public void streamCreated(Attributes transport, Metadata sentHeaders) {
                    hadConnection = true;
                }
            };
        }
    }
}
