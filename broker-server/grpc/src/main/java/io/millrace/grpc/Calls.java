package io.millrace.grpc;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.security.Meter;
import io.millrace.core.security.Quotas;
import io.millrace.metadata.access.Operation;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.runtime.Loop;
import io.millrace.metadata.runtime.NettyLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Ties each call to the shard that it arrived on. */
final class Calls {
    private final EventLoopGroup shards;
    private final Consumer<Throwable> onFatal;

    private final Quotas quotas;
    private final RequestScheduler scheduler;
    private final boolean waitsForTime;

    Calls(EventLoopGroup shards, Quotas quotas, RequestScheduler scheduler, Consumer<Throwable> onFatal) {
        this(shards, quotas, scheduler, onFatal, false);
    }

    private Calls(
            EventLoopGroup shards,
            Quotas quotas,
            RequestScheduler scheduler,
            Consumer<Throwable> onFatal,
            boolean waitsForTime) {
        this.waitsForTime = waitsForTime;
        this.scheduler = scheduler;
        this.quotas = quotas;
        this.shards = shards;
        this.onFatal = onFatal;
    }

    Call begin(StreamObserver<?> replies) {
        return new Call(this, currentLoop(), (ServerCallStreamObserver<?>) replies);
    }

    Loop currentLoop() {
        return new NettyLoop(currentShard(), onFatal);
    }

    /** Null if the caller has no such quota. */
    @Nullable
    Meter meterOf(QuotaKind kind, Identity identity, Loop loop) {
        return quotas.meterOf(kind, identity.rights().caller(), identity.clientId(), loop.nowMs());
    }

    /** For a call that needs this right on the cluster. */
    <R> void answer(Operation onCluster, StreamObserver<R> replies, Function<Call, CompletableFuture<R>> work) {
        answer(replies, call -> {
            Statuses.demand(call.rights().onCluster(onCluster));
            return work.apply(call);
        });
    }

    RequestScheduler scheduler() {
        return scheduler;
    }

    /** For services whose replies grow with the cluster. Their calls wait while the shard has no time for them. */
    Calls inTurn() {
        return new Calls(shards, quotas, scheduler, onFatal, true);
    }

    EventExecutor currentShard() {
        for (EventExecutor shard : shards) {
            if (shard.inEventLoop()) {
                return shard;
            }
        }
        throw new IllegalStateException("gRPC calls must run on a shard");
    }

    /** Answers with the work's result, or with the status that it throws. */
    <R> void answer(StreamObserver<R> replies, Function<Call, CompletableFuture<R>> work) {
        Call call = begin(replies);
        Supplier<CompletableFuture<R>> start = () -> work.apply(call);
        call.follow(waitsForTime ? call.whenShardHasTime(start) : Call.guarded(start), reply -> {
            if (!call.isOver()) {
                call.handOverCharges();
                replies.onNext(reply);
                call.complete();
            }
        });
    }
}
