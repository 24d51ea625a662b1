package io.millrace.core.transactions;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.runtime.DeadlineTimer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Delays the commits of one coordinator partition for the moment in which a backup cuts all logs. Every transaction then
 * has either all its commit markers or none.
 */
final class CommitHold {
    /** Producers wait no longer than this, whatever becomes of the cut. */
    private static final long MAX_HOLD_MS = 2000;

    private static final long POLL_MS = 2;
    private static final long NO_CUT = -1;

    private final BooleanSupplier isCommitting;
    private final DeadlineTimer limit;
    private final DeadlineTimer poll;
    private final List<Runnable> delayed = new ArrayList<>(0);
    private @Nullable Consumer<Outcome<Done>> waiting;
    private long cutId = NO_CUT;
    private long latestCutId = NO_CUT;

    CommitHold(CoordinatorLog log, BooleanSupplier isCommitting) {
        this.isCommitting = isCommitting;
        this.limit = log.timer(this::release);
        this.poll = log.timer(this::answerIfQuiet);
    }

    /** Responds once the commits that were decided before have all their markers. */
    void begin(long id, Consumer<Outcome<Done>> answer) {
        if (id <= latestCutId) {
            answer.accept(notHeld());
            return;
        }
        release();
        cutId = id;
        latestCutId = id;
        waiting = answer;
        limit.set(MAX_HOLD_MS);
        answerIfQuiet();
    }

    /** Refuses if the commits have not been held since {@link #begin} responded. */
    Outcome<Done> end(long id) {
        latestCutId = Math.max(latestCutId, id);
        if (id != cutId) {
            return notHeld();
        }
        Outcome<Done> outcome = waiting == null ? Done.OK : notHeld();
        release();
        return outcome;
    }

    /** Returns false, and keeps nothing, if commits are not being held. */
    boolean delay(Runnable commit) {
        return cutId != NO_CUT && delayed.add(commit);
    }

    private void answerIfQuiet() {
        if (isCommitting.getAsBoolean()) {
            poll.set(POLL_MS);
        } else {
            answer(Done.OK);
        }
    }

    private void release() {
        cutId = NO_CUT;
        limit.cancel();
        poll.cancel();
        answer(Outcome.refused(
                ErrorCode.REQUEST_TIMED_OUT, "A transaction's commit is waiting for one of its partitions."));
        List<Runnable> commits = List.copyOf(delayed);
        delayed.clear();
        commits.forEach(Runnable::run);
    }

    private void answer(Outcome<Done> outcome) {
        Consumer<Outcome<Done>> answer = waiting;
        waiting = null;
        if (answer != null) {
            answer.accept(outcome);
        }
    }

    private static Outcome<Done> notHeld() {
        return Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "Transactions were not held back for long enough.");
    }
}
