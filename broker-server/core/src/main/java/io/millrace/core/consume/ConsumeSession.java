package io.millrace.core.consume;

import static io.millrace.core.call.RefusedException.require;
import static io.millrace.core.call.RefusedException.valueOrThrow;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.routing.v1.RefusalMessages;
import io.millrace.core.routing.v1.RequestFields;
import io.millrace.core.security.TopicAction;
import io.millrace.v1.Boundary;
import io.millrace.v1.CommitOffsetsResponse;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.ConsumeResponse;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Serves one Consume call. Its requests take effect one after the other. Use it only on the call's loop. */
public final class ConsumeSession implements MemberSession<ConsumeRequest> {

    private final ConsumeContext context;
    private final CallContext call;

    private @Nullable ServerSideConsumer member;
    private CompletableFuture<Done> lastRequest = completedFuture(Done.DONE);

    ConsumeSession(ConsumeContext context) {
        this.context = context;
        this.call = context.call();
    }

    /** Runs {@code readNext} once the request has taken effect. */
    @Override
    public void onRequest(ConsumeRequest request, Runnable readNext) {
        ClientMemory.Charge charge = MemberSession.charge(call, request);
        lastRequest = lastRequest.thenComposeAsync(
                done -> call.isOver() ? completedFuture(done) : serve(request), call.loop());
        call.follow(lastRequest, done -> {
            // The member keeps its request to join.
            if (!request.hasJoin()) {
                call.release(charge);
            }
            readNext.run();
        });
    }

    @Override
    public void close() {
        call.follow(
                lastRequest.thenComposeAsync(
                        done -> member == null ? completedFuture(done) : member.leave(), call.loop()),
                done -> call.complete());
    }

    void onReady() {
        call.follow(completedFuture(Done.DONE), done -> {
            if (member != null) {
                member.onRoom();
            }
        });
    }

    private CompletableFuture<Done> serve(ConsumeRequest request) {
        if (member == null) {
            require(request.hasJoin(), "The first request must be join");
            check(request.getJoin());
            if (!request.getJoin().getAssignmentsOnly()) {
                RefusedException.demand(call.permissions()
                        .onTopics(TopicAction.FETCH, request.getJoin().getTopicsList()));
            }
            member = new ServerSideConsumer(context, request.getJoin());
            return member.join();
        }
        if (request.hasRelease()) {
            member.release(request.getRelease().getPartitionsList());
            return completedFuture(Done.DONE);
        }
        require(request.hasCommit(), "After join, a request must be commit or release");
        RequestFields.offsets(request.getCommit().getOffsetsList());
        return member.commit(request.getCommit().getOffsetsList()).thenApply(this::report);
    }

    private Done report(Outcome<CommitOffsetsResponse> outcome) {
        var committed = ConsumeResponse.Committed.newBuilder();
        if (!outcome.isOk()) {
            committed.setRefusal(RefusalMessages.of(outcome));
        }
        context.responses()
                .send(ConsumeResponse.newBuilder().setCommitted(committed).build());
        return Done.DONE;
    }

    private static void check(ConsumeRequest.Join join) {
        RequestFields.groupId(join.getGroupId());
        require(join.getTopicsCount() > 0 || !join.getPattern().isEmpty(), "Set topics or pattern");
        join.getTopicsList().forEach(name -> valueOrThrow(TopicNames.check(name)));
        require(join.getStart() != Boundary.UNRECOGNIZED, "Unknown start");
        require(join.getRebalanceTimeoutMs() >= 0, "rebalance_timeout_ms cannot be negative");
    }
}
