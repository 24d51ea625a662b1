package io.millrace.metadata.link;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Calls that await the controller's response. They outlive a stream, and are repeated on the next. */
final class PendingControllerCalls {
    private static final int MAX_PENDING = 10_000;

    private static final class Pending {
        final CompletableFuture<Outcome<CallReply>> result;
        final Loop.Timer deadline;
        final Call call;
        int copiesSent;

        Pending(Call call, CompletableFuture<Outcome<CallReply>> result, Loop.Timer deadline) {
            this.call = call;
            this.result = result;
            this.deadline = deadline;
        }

        void sendOn(Pipe<BrokerMessage> pipe) {
            pipe.send(BrokerMessage.newBuilder()
                    .setCall(call.toBuilder().setRepeated(copiesSent++ > 0))
                    .build());
        }
    }

    private final Loop loop;
    private final Map<Long, Pending> pending = new LinkedHashMap<>();
    private long nextId;

    PendingControllerCalls(Loop loop) {
        this.loop = loop;
    }

    /** Sends the call at once if there is a {@code pipe} to the active controller. */
    void add(
            Call.Builder call,
            long timeoutMs,
            CompletableFuture<Outcome<CallReply>> result,
            @Nullable Pipe<BrokerMessage> pipe) {
        if (pending.size() >= MAX_PENDING) {
            result.complete(
                    Outcome.refused(ErrorCode.THROTTLING_QUOTA_EXCEEDED, "Too many calls await the controller."));
            return;
        }
        long id = nextId++;
        String late = "The controller did not answer within " + timeoutMs + " ms; the metadata quorum may be down.";
        var deadline = loop.schedule(timeoutMs, () -> finish(id, Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, late)));
        var added = new Pending(call.setId(id).build(), result, deadline);
        pending.put(id, added);
        if (pipe != null) {
            added.sendOn(pipe);
        }
    }

    void sendAll(Pipe<BrokerMessage> pipe) {
        pending.values().forEach(call -> call.sendOn(pipe));
    }

    void onReply(CallReply reply) {
        finish(
                reply.getId(),
                reply.getError().isEmpty()
                        ? Outcome.ok(reply)
                        : Outcome.refused(ErrorCode.named(reply.getError()), reply.getMessage()));
    }

    private void finish(long id, Outcome<CallReply> outcome) {
        Pending call = pending.remove(id);
        if (call != null) {
            call.deadline.cancel();
            call.result.complete(outcome);
        }
    }
}
