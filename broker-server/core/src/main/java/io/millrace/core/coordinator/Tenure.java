package io.millrace.core.coordinator;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.storage.TopicPartition;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One partition's state, from the start of its loading to the end of its leader epoch. Shard only. */
final class Tenure<S extends CoordinatedState> {
    private static final Logger LOG = LoggerFactory.getLogger(Tenure.class);
    private static final long RELOAD_AFTER_FAILURE_MS = 10_000;

    private final Journal journal;
    private final Function<Journal, S> states;

    /** How to refuse each call that has no answer yet. Their connections bound how many there are. */
    private final Set<Runnable> refusals = new LinkedHashSet<>();

    private Outcome<S> availability;

    Tenure(Seat seat, CoordinatorContext context, StateMemory memory, Function<Journal, S> states, Runnable onEnded) {
        this.journal = new Journal(seat, context, memory.new Account(), () -> {
            onEnded.run();
            List.copyOf(refusals).forEach(Runnable::run);
        });
        this.states = states;
        this.availability =
                Outcome.refused(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, seat.name() + " is still being loaded.");
    }

    static <T> Outcome<T> notCoordinator(TopicPartition name) {
        return Outcome.refused(ErrorCode.NOT_COORDINATOR, "This broker does not lead " + name + ".");
    }

    void load() {
        S state = states.apply(journal);
        new LogReplay(journal, state, () -> onLoaded(state), this::onUnreadable).proceed();
    }

    /** Ends it, if its leader epoch is over. */
    boolean isOpen() {
        return journal.isOpen();
    }

    /** Does nothing while the log is being read: the state will find everything there. */
    void ifLoaded(Consumer<S> task) {
        if (isOpen() && availability.isOk()) {
            task.accept(availability.value());
        }
    }

    <T> void call(String owner, Action<S, T> action, CompletableFuture<Outcome<T>> result) {
        if (!availability.isOk()) {
            result.complete(availability.refusal());
        } else if (journal.isBackedUp()) {
            result.complete(overdue());
        } else {
            Runnable refusal = () -> result.complete(notCoordinator(name()));
            Consumer<Outcome<T>> finish = outcome -> {
                refusals.remove(refusal);
                result.complete(outcome);
            };
            refusals.add(refusal);
            action.run(
                    availability.value(),
                    outcome -> journal.await(owner, () -> finish.accept(outcome), () -> finish.accept(overdue())));
        }
    }

    private <T> Outcome<T> overdue() {
        return Outcome.refused(
                ErrorCode.COORDINATOR_NOT_AVAILABLE,
                "The replicas of " + name() + " did not confirm a write in time; it may yet commit.");
    }

    private void onLoaded(S state) {
        availability = Outcome.ok(state);
        journal.onLoaded();
        state.onLoaded();
    }

    /** Serving what could be read would hand out offsets and epochs that were superseded. */
    private void onUnreadable(Exception cause) {
        LOG.error(
                "{} cannot be loaded, and is tried again in {} ms: {}",
                name(),
                RELOAD_AFTER_FAILURE_MS,
                cause.toString());
        availability = Outcome.refused(ErrorCode.COORDINATOR_NOT_AVAILABLE, name() + " cannot be loaded: " + cause);
        journal.memory().close();
        journal.alarm(journal::end).set(RELOAD_AFTER_FAILURE_MS);
    }

    private TopicPartition name() {
        return journal.seat().name();
    }
}
