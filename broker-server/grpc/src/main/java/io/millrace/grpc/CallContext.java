package io.millrace.grpc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.QuotaMeter;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.runtime.Loop;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's call: its loop, its deadline, and the waits that end with it. Used only on that loop. */
final class CallContext {
    static final int DEFAULT_TIMEOUT_MS = 30_000;
    static final int RETRY_PAUSE_MS = 25;

    /** Giving up a little early lets the caller learn why, where its own timer would only say "too late". */
    private static final int MAX_REPLY_MARGIN_MS = 250;

    private static final Logger LOG = LoggerFactory.getLogger(CallContext.class);

    private final GrpcCalls calls;
    private final CallIdentity identity;
    private final ClientMemory.Account account;
    private final Loop loop;
    private final @Nullable StreamObserver<?> replies;
    private final @Nullable Deadline callerDeadline;
    private final Set<Runnable> cancellations = new HashSet<>();
    private final List<ClientMemory.Charge> charges = new ArrayList<>(0);
    private boolean isOver;

    CallContext(GrpcCalls calls, Loop loop, ServerCallStreamObserver<?> replies) {
        this.calls = calls;
        this.identity = CallIdentity.current();
        this.account = requireNonNull(CallIdentity.CONNECTION.get()).account();
        this.loop = loop;
        this.replies = replies;
        Deadline given = Context.current().getDeadline();
        this.callerDeadline = given == null
                ? null
                : given.offset(-Math.min(MAX_REPLY_MARGIN_MS, remainingMs(given) / 5), MILLISECONDS);
        replies.setOnCancelHandler(this::end);
    }

    private CallContext(CallContext origin) {
        this.calls = origin.calls;
        this.identity = origin.identity;
        this.account = origin.account;
        this.loop = origin.loop;
        this.replies = null;
        this.callerDeadline = null;
    }

    static int remainingMs(Deadline deadline) {
        return (int) Math.max(0, Math.min(deadline.timeRemaining(MILLISECONDS), Integer.MAX_VALUE));
    }

    static Deadline after(long delayMs) {
        return Deadline.after(delayMs, MILLISECONDS);
    }

    Loop loop() {
        return loop;
    }

    /** A call on the same loop that has no client, for work that must go on when this one's has gone. */
    CallContext detached() {
        return new CallContext(this);
    }

    CallIdentity identity() {
        return identity;
    }

    Permissions permissions() {
        return identity.permissions();
    }

    /** No more at once than the caller's quota allows in a burst. */
    PartitionLeader.ReadLimits withinQuota(PartitionLeader.ReadLimits wanted) {
        QuotaMeter meter = calls.meterOf(QuotaKind.FETCH, identity, loop);
        return meter == null
                ? wanted
                : new PartitionLeader.ReadLimits(Math.min(wanted.maxBytes(), meter.burstBytes()), wanted.isolation());
    }

    Deadline deadline() {
        return deadlineOr(DEFAULT_TIMEOUT_MS);
    }

    Deadline deadlineOr(long fallbackMs) {
        return callerDeadline == null ? after(fallbackMs) : callerDeadline;
    }

    /** The time that is left, for the core, which would read 0 as no limit of the caller's. */
    int timeoutMs() {
        return Math.max(1, remainingMs(deadline()));
    }

    boolean isOver() {
        return isOver;
    }

    /** Runs the task when the call ends, for whatever reason. */
    void onEnd(Runnable task) {
        cancellations.add(task);
    }

    /** For memory that the call holds until {@link #release}, or until it ends. */
    ClientMemory.Charge newCharge() {
        return untilOver(account.newCharge());
    }

    /** The same, for records that wait only for the broker. */
    ClientMemory.Charge newWorkCharge() {
        return untilOver(account.newWorkCharge());
    }

    /** For a write, which goes on if the call ends. Its caller closes it. */
    ClientMemory.Charge newWriteCharge() {
        return account.newWorkCharge();
    }

    private ClientMemory.Charge untilOver(ClientMemory.Charge charge) {
        if (isOver) {
            charge.close();
        } else {
            charges.add(charge);
        }
        return charge;
    }

    /** The last reply takes the place of all that the call has reserved. */
    void handOverCharges() {
        charges.forEach(ClientMemory.Charge::releaseForResponse);
    }

    void release(ClientMemory.Charge charge) {
        charges.remove(charge);
        charge.close();
    }

    /** Completes on this call's loop once the charge has so much more, and fails if it never can. */
    CompletableFuture<Done> reserve(ClientMemory.Charge charge, long bytes) {
        CompletableFuture<Boolean> reserved = charge.reserve(bytes);
        return (reserved.isDone() ? reserved : onLoop(reserved)).thenApply(granted -> {
            if (!granted) {
                throw ChargedCall.noRoomFor("Reading these records", bytes);
            }
            return Done.DONE;
        });
    }

    RequestScheduler scheduler() {
        return calls.scheduler();
    }

    <T> CompletableFuture<T> whenShardHasTime(Supplier<CompletableFuture<T>> work) {
        var turn = new CompletableFuture<Done>();
        CompletableFuture<T> result = turn.thenCompose(done -> work.get());
        scheduler().whenShardHasTime(loop, Context.current().wrap(() -> {
            turn.complete(Done.DONE);
        }));
        if (!turn.isDone()) {
            whileOpen(turn);
        }
        return result;
    }

    /** Cancels the future if the call ends first. */
    <T> CompletableFuture<T> whileOpen(CompletableFuture<T> wait) {
        if (isOver) {
            wait.cancel(false);
        } else {
            Runnable cancellation = () -> wait.cancel(false);
            cancellations.add(cancellation);
            wait.whenCompleteAsync((value, failure) -> cancellations.remove(cancellation), loop);
        }
        return wait;
    }

    /** The same result, delivered on this call's loop. */
    <T> CompletableFuture<T> onLoop(CompletableFuture<T> future) {
        return future.whenCompleteAsync((value, failure) -> {}, loop);
    }

    /** For a caller on this call's loop, which goes on at once if the result is there. The wait ends with the call. */
    <T> CompletableFuture<T> await(CompletableFuture<T> future) {
        return future.isDone() ? future : onLoop(whileOpen(future));
    }

    /** Hands the result to a step on this call's loop. If either fails, so does the call. */
    <T> void follow(CompletableFuture<T> future, Consumer<T> step) {
        onLoop(future).thenAccept(step).whenComplete((done, failure) -> {
            if (failure != null) {
                fail(failure);
            }
        });
    }

    /** Repeats an attempt while its refusal may pass. Completes on this call's loop, with the last outcome. */
    <T> CompletableFuture<Outcome<T>> retry(
            Deadline deadline, Predicate<ErrorCode> isRetriable, Supplier<CompletableFuture<Outcome<T>>> attempt) {
        var result = new CompletableFuture<Outcome<T>>();
        new Runnable() {
            @Override
            public void run() {
                onLoop(guarded(attempt)).whenComplete((outcome, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(failure);
                    } else if (isRetriable.test(outcome.error())
                            && !isOver
                            && remainingMs(deadline) > 2 * RETRY_PAUSE_MS) {
                        loop.schedule(RETRY_PAUSE_MS, this);
                    } else {
                        result.complete(outcome);
                    }
                });
            }
        }.run();
        return result;
    }

    void complete() {
        if (!isOver) {
            end();
            tell(StreamObserver::onCompleted);
        }
    }

    /** Ends the call with the status thrown. Anything else is a bug, whose details are for the log. */
    void fail(Throwable thrown) {
        if (isOver) {
            return;
        }
        end();
        Throwable failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
        if (failure instanceof StatusRuntimeException status) {
            tell(client -> client.onError(status));
        } else {
            LOG.error("A gRPC call failed", thrown);
            tell(client -> client.onError(
                    Statuses.status(ErrorCode.UNKNOWN_SERVER_ERROR, "The broker failed; its log says why")));
        }
    }

    /** Turns a throw into a failed future. */
    static <T> CompletableFuture<T> guarded(Supplier<CompletableFuture<T>> work) {
        try {
            return work.get();
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }

    private void tell(Consumer<StreamObserver<?>> ending) {
        if (replies != null) {
            ending.accept(replies);
        }
    }

    private void end() {
        isOver = true;
        List.copyOf(cancellations).forEach(Runnable::run);
        charges.forEach(ClientMemory.Charge::close);
        charges.clear();
    }
}
