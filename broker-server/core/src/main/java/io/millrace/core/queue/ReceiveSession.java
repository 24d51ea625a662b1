package io.millrace.core.queue;

import static io.millrace.core.call.RefusedException.require;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.ResponseStream;
import io.millrace.core.consume.MemberResponses;
import io.millrace.core.consume.MemberSession;
import io.millrace.core.limits.ClientMemory;
import io.millrace.v1.Disposition;
import io.millrace.v1.ReceiveRequest;
import io.millrace.v1.ReceiveResponse;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Serves one Receive call. Use it only on the call's loop. */
public final class ReceiveSession implements MemberSession<ReceiveRequest> {
    /** Settlements overlap, so that a client which sends one for each record does not wait for each to be replicated. */
    private static final int MAX_UNANSWERED = 64;

    private final QueueContext context;
    private final CallContext call;
    private final MemberResponses<ReceiveResponse> responses;
    private @Nullable ServerSideShareConsumer consumer;
    private CompletableFuture<Done> joined = completedFuture(Done.DONE);
    private int unanswered;

    ReceiveSession(QueueContext context, CallContext call, ResponseStream<ReceiveResponse> stream) {
        this.context = context;
        this.call = call;
        this.responses = new MemberResponses<>(call, stream);
    }

    @Override
    public void onRequest(ReceiveRequest request, Runnable readNext) {
        if (call.isOver()) {
            return;
        }
        ClientMemory.Charge charge = MemberSession.charge(call, request);
        call.guard(() -> {
            if (consumer == null) {
                require(request.hasJoin(), "The first request must be join");
                // The member keeps this request, and so its charge.
                consumer = new ServerSideShareConsumer(context, call, responses, request.getJoin());
                joined = consumer.join();
                call.follow(joined, done -> readNext.run());
            } else {
                require(request.hasSettle(), "After join, a request must be settle");
                settle(consumer, request.getSettle(), charge, readNext);
            }
        });
    }

    @Override
    public void close() {
        call.follow(
                joined.thenCompose(done -> consumer == null ? completedFuture(done) : consumer.leave()),
                done -> call.complete());
    }

    void onReady() {
        if (consumer != null) {
            consumer.onRoom();
        }
    }

    private void settle(
            ServerSideShareConsumer member,
            ReceiveRequest.Settle request,
            ClientMemory.Charge charge,
            Runnable readNext) {
        CompletableFuture<Done> answered = member.settle(request);
        // The next request may settle a record that this one renews, and must not overtake it.
        boolean holdsNext = ++unanswered >= MAX_UNANSWERED
                || request.getSerializedSize() > ClientMemory.SMALL_BYTES
                || request.getSettlementsList().stream()
                        .anyMatch(each -> each.getDisposition() == Disposition.DISPOSITION_RENEW);
        call.follow(answered, done -> {
            unanswered--;
            call.release(charge);
            if (holdsNext) {
                readNext.run();
            }
        });
        if (!holdsNext) {
            readNext.run();
        }
    }
}
