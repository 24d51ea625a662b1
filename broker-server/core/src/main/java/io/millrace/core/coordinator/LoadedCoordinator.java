package io.millrace.core.coordinator;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.storage.TopicPartition;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One partition's {@link CoordinatorState}, from the start of loading to the end of the leader epoch. Shard only. */
final class LoadedCoordinator<S extends CoordinatorState> {
    private static final Logger LOG = LoggerFactory.getLogger(LoadedCoordinator.class);
    private static final long RELOAD_AFTER_FAILURE_MS = 10_000;

    private final ReplicatedCoordinatorLog log;
    private final BiFunction<CoordinatorLog, LeaderHandle, S> newState;

    /** Each entry fails one unanswered call with NOT_COORDINATOR. Connection limits bound how many there are. */
    private final Set<Runnable> pendingCalls = new LinkedHashSet<>();

    private Outcome<S> availability;

    LoadedCoordinator(
            LeaderHandle handle,
            CoordinatorContext context,
            CoordinatorMemory memory,
            BiFunction<CoordinatorLog, LeaderHandle, S> newState,
            Runnable onEnded) {
        this.log = new ReplicatedCoordinatorLog(handle, context, memory.new Account(), () -> {
            onEnded.run();
            List.copyOf(pendingCalls).forEach(Runnable::run);
        });
        this.newState = newState;
        this.availability =
                Outcome.refused(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, handle.name() + " is still being loaded.");
    }

    static <T> Outcome<T> notCoordinator(TopicPartition name) {
        return Outcome.refused(ErrorCode.NOT_COORDINATOR, "This broker does not lead " + name + ".");
    }

    void load() {
        S state = newState.apply(log, log.handle());
        new CoordinatorLoader(log, state, () -> onLoaded(state), this::onUnreadable).loadNext();
    }

    /** Unloads the coordinator if its leader epoch has ended. */
    boolean isOpen() {
        return log.isOpen();
    }

    /** Does nothing during loading: the loader reads to the log end, so the state misses nothing. */
    void ifLoaded(Consumer<S> task) {
        if (isOpen() && availability.isOk()) {
            task.accept(availability.value());
        }
    }

    <T> void call(String owner, ShardOperation<S, T> operation, CompletableFuture<Outcome<T>> result) {
        if (!availability.isOk()) {
            result.complete(availability.refusal());
        } else if (log.isBackedUp()) {
            result.complete(overdue());
        } else {
            Runnable refusal = () -> result.complete(notCoordinator(name()));
            Consumer<Outcome<T>> finish = outcome -> {
                pendingCalls.remove(refusal);
                result.complete(outcome);
            };
            pendingCalls.add(refusal);
            operation.run(
                    availability.value(),
                    outcome -> log.await(owner, () -> finish.accept(outcome), () -> finish.accept(overdue())));
        }
    }

    private <T> Outcome<T> overdue() {
        return Outcome.refused(
                ErrorCode.COORDINATOR_NOT_AVAILABLE,
                "The replicas of " + name() + " did not confirm a write in time; it may still commit.");
    }

    private void onLoaded(S state) {
        availability = Outcome.ok(state);
        log.onLoaded();
        state.onLoaded();
    }

    /** Serving only the readable records would hand out offsets and epochs that later records superseded. */
    private void onUnreadable(Exception cause) {
        LOG.error(
                "{} cannot be loaded, and is tried again in {} ms: {}",
                name(),
                RELOAD_AFTER_FAILURE_MS,
                cause.toString());
        availability = Outcome.refused(ErrorCode.COORDINATOR_NOT_AVAILABLE, name() + " cannot be loaded: " + cause);
        log.memory().close();
        log.timer(log::end).set(RELOAD_AFTER_FAILURE_MS);
    }

    private TopicPartition name() {
        return log.handle().name();
    }
}
