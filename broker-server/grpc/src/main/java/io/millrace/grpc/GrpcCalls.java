package io.millrace.grpc;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.security.ClientQuotas;
import io.millrace.core.security.QuotaMeter;
import io.millrace.metadata.access.AclOperation;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.runtime.Loop;
import io.millrace.runtime.net.NettyLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Ties each call to the shard that it arrived on. */
final class GrpcCalls {
    private final EventLoopGroup shards;
    private final Consumer<Throwable> onFatal;

    private final ClientQuotas quotas;
    private final RequestScheduler scheduler;
    private final boolean waitsForTime;

    GrpcCalls(EventLoopGroup shards, ClientQuotas quotas, RequestScheduler scheduler, Consumer<Throwable> onFatal) {
        this(shards, quotas, scheduler, onFatal, false);
    }

    private GrpcCalls(
            EventLoopGroup shards,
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

    CallContext begin(StreamObserver<?> replies) {
        return new CallContext(this, currentLoop(), (ServerCallStreamObserver<?>) replies);
    }

    Loop currentLoop() {
        return new NettyLoop(currentShard(), onFatal);
    }

    /** Null if the caller has no such quota. */
    @Nullable
    QuotaMeter meterOf(QuotaKind kind, CallIdentity identity, Loop loop) {
        return quotas.meterOf(kind, identity.permissions().caller(), identity.clientId(), loop.nowMs());
    }

    /** For a call that needs this right on the cluster. */
    <R> void answer(
            AclOperation onCluster, StreamObserver<R> replies, Function<CallContext, CompletableFuture<R>> work) {
        answer(replies, call -> {
            Statuses.demand(call.permissions().onCluster(onCluster));
            return work.apply(call);
        });
    }

    RequestScheduler scheduler() {
        return scheduler;
    }

    /** For services whose replies grow with the cluster. Their calls wait while the shard has no time for them. */
    GrpcCalls inTurn() {
        return new GrpcCalls(shards, quotas, scheduler, onFatal, true);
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
    <R> void answer(StreamObserver<R> replies, Function<CallContext, CompletableFuture<R>> work) {
        CallContext call = begin(replies);
        Supplier<CompletableFuture<R>> start = () -> work.apply(call);
        call.follow(waitsForTime ? call.whenShardHasTime(start) : CallContext.guarded(start), reply -> {
            if (!call.isOver()) {
                call.handOverCharges();
                replies.onNext(reply);
                call.complete();
            }
        });
    }
}
