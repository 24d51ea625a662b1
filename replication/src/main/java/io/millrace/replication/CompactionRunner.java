package io.millrace.replication;

import io.millrace.storage.Compaction;
import io.millrace.storage.CompactionGoals;
import io.millrace.storage.IoTask;
import io.millrace.storage.LogChangedException;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compacts a replica's log whenever that is due, for as long as one role lasts. */
final class CompactionRunner {
    private static final Logger LOG = LoggerFactory.getLogger(CompactionRunner.class);
    /** Even with no back-off, appends do not each cause a look at the segments. */
    private static final long MIN_BACKOFF_MS = 10;

    private static final long RETRY_DELAY_MS = 15_000;

    /** The keys of a pass take at most one such part of the heap, whatever the setting allows. */
    private static final int HEAP_PARTS = 8;

    private final Term term;
    private final Supplier<CompactionGoals> goals;
    private final Alarm alarm;
    private @Nullable Compaction pass;
    private long backoffMs;
    private boolean enabled;
    /** Waiting for a turn, having it, or resting after a failure. */
    private boolean busy;

    private boolean closed;

    CompactionRunner(Term term, Supplier<CompactionGoals> goals) {
        this.term = term;
        this.goals = goals;
        this.alarm = new Alarm(term.shard().loop(), this::check);
    }

    void configure() {
        CleanerLimits limits = term.cleanerLimits();
        enabled = !closed && limits.compactionEnabled() && term.policy().compacts();
        backoffMs = Math.max(MIN_BACKOFF_MS, limits.compactionBackoffMs());
        // A pass under way follows the old settings, which may let go of more than the new.
        if (pass != null) {
            pass.cancel();
        }
        review();
    }

    /** Something has happened that may make a pass due. */
    void review() {
        if (enabled && !busy && term.log().startOffset() < term.log().endOffset()) {
            alarm.ringWithin(backoffMs);
        }
    }

    boolean isCompacting() {
        return pass != null;
    }

    void close() {
        closed = true;
        configure();
        alarm.cancel();
    }

    private void check() {
        if (!enabled || busy) {
            return;
        }
        try {
            term.log().compactor().rollIfOverdue(goals.get());
        } catch (IOException e) {
            rest(e);
            return;
        }
        term.flusher().onAppended();
        long delayMs = term.log().compactor().msUntilDue(goals.get());
        if (delayMs > 0) {
            alarm.ringWithin(Math.max(delayMs, backoffMs));
            return;
        }
        busy = true;
        term.shard().compactionTurns().join(() -> term.shard().loop().execute(this::begin));
    }

    private void begin() {
        pass = enabled ? term.log().compactor().begin(goals.get(), keyMapBytes()) : null;
        if (pass == null) {
            term.shard().compactionTurns().pass();
            resume();
        } else {
            draft(pass);
        }
    }

    private long keyMapBytes() {
        return Math.min(term.cleanerLimits().keyMapBytes(), Runtime.getRuntime().maxMemory() / HEAP_PARTS);
    }

    private void draft(Compaction current) {
        term.replica().runAside(current::draft, failure -> {
            IoTask commit = failure.isEmpty() ? current.install(goals.get().purgeOffset()) : null;
            if (commit == null) {
                end(current, failure.filter(cause -> !(cause instanceof LogChangedException)));
                return;
            }
            term.replica().persist(commit, () -> {
                if (current.isFinished() || closed) {
                    end(current, Optional.empty());
                } else {
                    draft(current);
                }
            });
        });
    }

    private void end(Compaction ended, Optional<IOException> failure) {
        term.replica().runAside(ended::close, cleanUpFailure -> {
            pass = null;
            term.shard().compactionTurns().pass();
            failure.or(() -> cleanUpFailure).ifPresentOrElse(this::rest, this::resume);
        });
    }

    private void rest(IOException cause) {
        LOG.error(
                "Compacting {} failed, and is tried again in {} ms: {}",
                term.name(),
                RETRY_DELAY_MS,
                cause.getMessage());
        if (!closed) {
            term.replica().onError(cause);
        }
        busy = true;
        term.shard().loop().schedule(RETRY_DELAY_MS, this::resume);
    }

    private void resume() {
        busy = false;
        if (enabled) {
            alarm.ringWithin(MIN_BACKOFF_MS);
        }
    }
}
