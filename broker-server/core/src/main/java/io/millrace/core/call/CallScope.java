package io.millrace.core.call;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.runtime.Loop;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The lifetime of one call on this broker: its loop, its deadline, and the waits and memory that end with it. Use it only
 * on that loop.
 */
public class CallScope {
    private static final Logger LOG = LoggerFactory.getLogger(CallScope.class);

    public static final int DEFAULT_TIMEOUT_MS = ControllerClient.DEFAULT_TIMEOUT_MS;
    public static final int RETRY_BACKOFF_MS = 25;

    /** Tells the caller how its call has ended. At most one method is called, once. */
    public interface Ending {
        void onCompleted();

        void onFailed(Throwable failure);
    }

    /** For work that the broker does on its own behalf, and whose results it takes from futures. */
    private static final Ending NO_CALLER = new Ending() {
        @Override
        public void onCompleted() {}

        @Override
        public void onFailed(Throwable failure) {}
    };

    private final Loop loop;
    private final ClientMemory.Account account;
    private final @Nullable Deadline callerDeadline;
    private final Ending ending;
    // Ordered, so that the simulation is deterministic.
    private final Set<Runnable> cancellations = new LinkedHashSet<>();
    private final List<ClientMemory.Charge> charges = new ArrayList<>(0);
    private boolean isOver;

    CallScope(Loop loop, ClientMemory.Account account, @Nullable Deadline callerDeadline, Ending ending) {
        this.loop = loop;
        this.account = account;
        this.callerDeadline = callerDeadline;
        this.ending = ending;
    }

    /** A scope with this one's loop, account and deadline, which ends on its own. */
    CallScope(CallScope call) {
        this(call.loop, call.account, call.callerDeadline, NO_CALLER);
    }

    /** A scope without a client or a deadline. */
    public static CallScope background(Loop loop, ClientMemory.Account account) {
        return new CallScope(loop, account, null, NO_CALLER);
    }

    /** A scope on the same loop, for work that must go on after this call has ended. */
    public CallScope detached() {
        return background(loop, account);
    }

    public Loop loop() {
        return loop;
    }

    public Deadline deadline() {
        return deadlineOr(DEFAULT_TIMEOUT_MS);
    }

    /** The caller's deadline, or one so far ahead if it has set none. */
    public Deadline deadlineOr(long fallbackMs) {
        return callerDeadline == null ? after(fallbackMs) : callerDeadline;
    }

    public Deadline after(long delayMs) {
        return Deadline.after(loop, delayMs);
    }

    /** The time that is left. It is never 0, which admin calls would read as "use the default". */
    public int timeoutMs() {
        return Math.max(1, deadline().remainingMs());
    }

    public boolean isOver() {
        return isOver;
    }

    /** Runs the task when the call ends, for whatever reason. */
    public void onEnd(Runnable task) {
        cancellations.add(task);
    }

    /** For memory that the call holds until {@link #release}, or until it ends. */
    public ClientMemory.Charge newCharge() {
        return untilOver(account.newCharge());
    }

    /** Like {@link #newCharge}, for records that wait only for the broker. */
    public ClientMemory.Charge newWorkCharge() {
        return untilOver(account.newWorkCharge());
    }

    /** For a write, which goes on if the call ends. The writer closes the charge. */
    public ClientMemory.Charge newWriteCharge() {
        return account.newWorkCharge();
    }

    /** Lets the call's last response take the place of all that the call has reserved. */
    public void releaseChargesForResponse() {
        charges.forEach(ClientMemory.Charge::releaseForResponse);
    }

    public void release(ClientMemory.Charge charge) {
        charges.remove(charge);
        charge.close();
    }

    /** Completes on this call's loop once the charge has so much more, and fails if it never can. */
    public CompletableFuture<Done> reserve(ClientMemory.Charge charge, long bytes) {
        CompletableFuture<Boolean> reserved = charge.reserve(bytes);
        return (reserved.isDone() ? reserved : onLoop(reserved)).thenApply(granted -> {
            if (!granted) {
                throw RefusedException.noRoomFor("Reading these records", bytes);
            }
            return Done.DONE;
        });
    }

    /** Cancels the future if the call ends first. */
    public <T> CompletableFuture<T> whileOpen(CompletableFuture<T> wait) {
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
    public <T> CompletableFuture<T> onLoop(CompletableFuture<T> future) {
        return future.whenCompleteAsync((value, failure) -> {}, loop);
    }

    /** Like {@link #onLoop}, but goes on at once if the result is there, and the wait ends with the call. */
    public <T> CompletableFuture<T> await(CompletableFuture<T> future) {
        return future.isDone() ? future : onLoop(whileOpen(future));
    }

    /** Hands the result to a step on this call's loop. If the future or the step fails, so does the call. */
    public <T> void follow(CompletableFuture<T> future, Consumer<T> step) {
        onLoop(future).thenAccept(step).whenComplete((done, failure) -> {
            if (failure != null) {
                fail(failure);
            }
        });
    }

    /** Runs a step now. If it throws, the call fails. */
    public void guard(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    /** Repeats an attempt while its error is retriable. Completes on this call's loop, with the last outcome. */
    public <T> CompletableFuture<Outcome<T>> retry(
            Deadline deadline, Predicate<ErrorCode> isRetriable, Supplier<CompletableFuture<Outcome<T>>> attempt) {
        var result = new CompletableFuture<Outcome<T>>();
        new Runnable() {
            @Override
            public void run() {
                onLoop(Futures.guarded(attempt)).whenComplete((outcome, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(failure);
                    } else if (isRetriable.test(outcome.error())
                            && !isOver
                            && deadline.remainingMs() > 2 * RETRY_BACKOFF_MS) {
                        if (LOG.isDebugEnabled()) {
                            LOG.debug(
                                    "Retrying a call, with {} ms left, after {}: {}",
                                    deadline.remainingMs(),
                                    outcome.error(),
                                    Text.printable(outcome.message()));
                        }
                        loop.schedule(RETRY_BACKOFF_MS, this);
                    } else {
                        result.complete(outcome);
                    }
                });
            }
        }.run();
        return result;
    }

    public void complete() {
        if (!isOver) {
            cancel();
            ending.onCompleted();
        }
    }

    /** A {@link RefusedException} is the call's answer. Any other failure is a bug. */
    public void fail(Throwable failure) {
        if (!isOver) {
            cancel();
            ending.onFailed(failure);
        }
    }

    /** Ends the call without an answer, because its caller has gone. */
    public void cancel() {
        isOver = true;
        List.copyOf(cancellations).forEach(Runnable::run);
        charges.forEach(ClientMemory.Charge::close);
        charges.clear();
    }

    private ClientMemory.Charge untilOver(ClientMemory.Charge charge) {
        if (isOver) {
            charge.close();
        } else {
            charges.add(charge);
        }
        return charge;
    }
}
