package io.millrace.grpc.call;

import static java.util.Objects.requireNonNull;

import io.grpc.Context;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.common.Done;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.call.RefusedException;
import io.millrace.core.call.ResponseStream;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.security.ClientQuotas;
import io.millrace.core.security.QuotaMeter;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.runtime.Loop;
import io.millrace.runtime.net.NettyLoop;
import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Ties each call to the shard that it arrived on. */
public final class GrpcCalls {
    /** Giving up a little early lets the caller learn why, where its own timer would only say "too late". */
    private static final int MAX_RESPONSE_MARGIN_MS = 250;

    private final Iterable<EventExecutor> shards;
    private final Consumer<Throwable> onFatal;

    private final ClientQuotas quotas;
    private final RequestScheduler scheduler;
    private final boolean waitsForTime;

    public GrpcCalls(
            Iterable<EventExecutor> shards,
            ClientQuotas quotas,
            RequestScheduler scheduler,
            Consumer<Throwable> onFatal) {
        this(shards, quotas, scheduler, onFatal, false);
    }

    private GrpcCalls(
            Iterable<EventExecutor> shards,
            ClientQuotas quotas,
            RequestScheduler scheduler,
            Consumer<Throwable> onFatal,
            boolean waitsForTime) {
        this.waitsForTime = waitsForTime;
        this.scheduler = scheduler;
        this.quotas = quotas;
        this.shards = shards;
        this.onFatal = onFatal;
    }

    public CallContext begin(StreamObserver<?> responses) {
        Loop loop = currentLoop();
        CallIdentity identity = CallIdentity.current();
        var call = new CallContext(
                loop,
                requireNonNull(CallIdentity.CONNECTION.get()).account(),
                deadlineOn(loop),
                new StatusEnding(responses),
                identity.permissions(),
                identity.clientId());
        ((ServerCallStreamObserver<?>) responses).setOnCancelHandler(call::cancel);
        return call;
    }

    public static <T> ResponseStream<T> streamOf(StreamObserver<T> responses) {
        var flow = (ServerCallStreamObserver<T>) responses;
        return new ResponseStream<>() {
            @Override
            public boolean isReady() {
                return flow.isReady();
            }

            @Override
            public void onReady(Runnable task) {
                flow.setOnReadyHandler(task);
            }

            @Override
            public void send(T response) {
                flow.onNext(response);
            }
        };
    }

    public Loop currentLoop() {
        return new NettyLoop(currentShard(), onFatal);
    }

    /** Null if the caller has no such quota. */
    public @Nullable QuotaMeter meterOf(QuotaKind kind, CallIdentity identity, Loop loop) {
        return quotas.meterOf(kind, identity.permissions().caller(), identity.clientId(), loop.nowMs());
    }

    RequestScheduler scheduler() {
        return scheduler;
    }

    /** For services whose replies grow with the cluster. Their calls wait while the shard has no time for them. */
    public GrpcCalls inTurn() {
        return new GrpcCalls(shards, quotas, scheduler, onFatal, true);
    }

    public EventExecutor currentShard() {
        for (EventExecutor shard : shards) {
            if (shard.inEventLoop()) {
                return shard;
            }
        }
        throw new IllegalStateException("gRPC calls must run on a shard");
    }

    /** Answers with the work's result, or with the status that it throws. */
    public <R> void answer(StreamObserver<R> responses, Function<CallContext, CompletableFuture<R>> work) {
        CallContext call = begin(responses);
        Supplier<CompletableFuture<R>> start = () -> work.apply(call);
        call.follow(waitsForTime ? whenShardHasTime(call, start) : Futures.guarded(start), response -> {
            if (!call.isOver()) {
                call.releaseChargesForResponse();
                responses.onNext(response);
                call.complete();
            }
        });
    }

    /** For a call that is one operation of core: responds with its translated value, or with the status of its refusal. */
    public <T, R> void answer(
            StreamObserver<R> responses,
            Function<CallContext, CompletableFuture<Outcome<T>>> operation,
            Function<T, R> toResponse) {
        answer(
                responses,
                call -> operation
                        .apply(call)
                        .thenApply(outcome -> toResponse.apply(RefusedException.valueOrThrow(outcome))));
    }

    private <T> CompletableFuture<T> whenShardHasTime(CallContext call, Supplier<CompletableFuture<T>> work) {
        var turn = new CompletableFuture<Done>();
        CompletableFuture<T> result = turn.thenCompose(done -> work.get());
        scheduler.whenShardHasTime(call.loop(), Context.current().wrap(() -> {
            turn.complete(Done.DONE);
        }));
        if (!turn.isDone()) {
            call.whileOpen(turn);
        }
        return result;
    }

    private static @Nullable Deadline deadlineOn(Loop loop) {
        var given = Context.current().getDeadline();
        if (given == null) {
            return null;
        }
        long remainingMs = Math.max(0, given.timeRemaining(TimeUnit.MILLISECONDS));
        return Deadline.after(loop, remainingMs - Math.min(MAX_RESPONSE_MARGIN_MS, remainingMs / 5));
    }

    private record StatusEnding(StreamObserver<?> responses) implements CallScope.Ending {
        @Override
        public void onCompleted() {
            responses.onCompleted();
        }

        @Override
        public void onFailed(Throwable failure) {
            responses.onError(Statuses.of(failure));
        }
    }
}
