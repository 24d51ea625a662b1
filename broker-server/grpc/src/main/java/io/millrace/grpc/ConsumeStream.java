package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;
import static io.millrace.grpc.Statuses.valueOrThrow;
import static io.millrace.metadata.access.AclOperation.READ;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.TopicNames;
import io.millrace.v1.Boundary;
import io.millrace.v1.CommitOffsetsResponse;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.ConsumeResponse;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Serves one Consume call. It reads a request only when the one before has taken effect. */
final class ConsumeStream implements StreamObserver<ConsumeRequest> {
    /** Its requests are lists of short names and numbers. */
    private static final int HEAP_FACTOR = 8;

    private final ConsumeContext context;
    private final CallContext call;
    private final ServerCallStreamObserver<ConsumeResponse> flow;

    private @Nullable ServerSideConsumer member;
    private CompletableFuture<Done> lastRequest = completedFuture(Done.DONE);

    ConsumeStream(ConsumeContext context, ServerCallStreamObserver<ConsumeResponse> flow) {
        this.context = context;
        this.call = context.call();
        this.flow = flow;
    }

    ConsumeStream start() {
        flow.disableAutoRequest();
        flow.setOnReadyHandler(() -> call.follow(completedFuture(this), ConsumeStream::onRoom));
        flow.request(1);
        return this;
    }

    @Override
    public void onNext(ConsumeRequest request) {
        ClientMemory.Charge charge = call.newCharge();
        charge.set(HEAP_FACTOR * BoundedRequestMarshaller.chargeFor(request.getSerializedSize()));
        // As a task of its own, it escapes gRPC's context, which would cancel a heartbeat along with this call.
        lastRequest = lastRequest.thenComposeAsync(
                done -> call.isOver() ? completedFuture(done) : serve(request), call.loop());
        call.follow(lastRequest, done -> {
            // The member keeps its request to join.
            if (!request.hasJoin()) {
                call.release(charge);
            }
            flow.request(1);
        });
    }

    @Override
    public void onCompleted() {
        call.follow(
                lastRequest.thenComposeAsync(
                        done -> member == null ? completedFuture(done) : member.leave(), call.loop()),
                done -> call.complete());
    }

    /** The member leaves when the call ends. */
    @Override
    public void onError(Throwable cancellation) {}

    private void onRoom() {
        if (member != null) {
            member.onRoom();
        }
    }

    private CompletableFuture<Done> serve(ConsumeRequest request) {
        if (member == null) {
            require(request.hasJoin(), "The first request must be join");
            check(request.getJoin());
            if (!request.getJoin().getAssignmentsOnly()) {
                Statuses.demand(
                        call.permissions().onTopics(READ, request.getJoin().getTopicsList()));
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
            committed.setRefusal(Statuses.inStream(outcome));
        }
        context.replies().send(ConsumeResponse.newBuilder().setCommitted(committed));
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
