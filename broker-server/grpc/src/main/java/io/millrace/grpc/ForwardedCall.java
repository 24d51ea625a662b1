package io.millrace.grpc;

import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientStreamTracer;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.runtime.Loop;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** One unary call to another broker, whose failure tells "never sent" from "no answer". */
final class ForwardedCall<Q, R> extends ClientCall.Listener<R> {
    private static final int LEADER_CHECK_INTERVAL_MS = 200;

    /** Added to the time that the leader may take, so that its own answer arrives first. */
    private static final int NETWORK_SLACK_MS = 2_000;

    private final int brokerId;
    private final ClientCall<Q, R> call;
    private final CompletableFuture<Outcome<R>> result = new CompletableFuture<>();
    private volatile boolean hadConnection;
    private Loop.Timer leaderCheck = () -> {};

    ForwardedCall(int brokerId, Channel channel, MethodDescriptor<Q, R> method, long timeoutMs) {
        Deadline deadline = CallContext.after(timeoutMs + NETWORK_SLACK_MS);
        this.brokerId = brokerId;
        this.call = channel.newCall(
                method, CallOptions.DEFAULT.withDeadline(deadline).withStreamTracerFactory(new ConnectionWatch()));
    }

    /** Gives up once the broker no longer leads: one that has frozen would otherwise hold the call to its deadline. */
    CompletableFuture<Outcome<R>> send(Q request, Loop loop, BooleanSupplier stillLeads) {
        call.start(this, new Metadata());
        call.request(1);
        call.sendMessage(request);
        call.halfClose();
        watch(loop, stillLeads);
        result.whenCompleteAsync(
                (outcome, cancellation) -> {
                    leaderCheck.cancel();
                    if (cancellation != null) {
                        call.cancel("the caller has gone", null);
                    }
                },
                loop);
        return result;
    }

    @Override
    public void onMessage(R reply) {
        result.complete(Outcome.ok(reply));
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        if (result.isDone()) {
            return;
        }
        String detail = " (" + status.getCode() + ": " + status.getDescription() + ")";
        // A cancelled call may still be racing to a connection, so only the channel's own verdict counts as unsent.
        boolean wasNeverSent = !hadConnection && status.getCode() == Status.Code.UNAVAILABLE;
        result.complete(
                wasNeverSent
                        ? Outcome.refused(
                                ErrorCode.LEADER_NOT_AVAILABLE, "Cannot reach the leader, broker " + brokerId + detail)
                        : Outcome.refused(
                                ErrorCode.LEADERSHIP_LOST, "No answer from the leader, broker " + brokerId + detail));
    }

    private void watch(Loop loop, BooleanSupplier stillLeads) {
        leaderCheck = loop.schedule(LEADER_CHECK_INTERVAL_MS, () -> {
            if (stillLeads.getAsBoolean()) {
                watch(loop, stillLeads);
            } else {
                call.cancel("it no longer leads", null);
            }
        });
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
