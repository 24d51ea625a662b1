package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.runtime.DeadlineTimer;
import io.millrace.runtime.Loop;
import io.millrace.storage.Compaction;
import io.millrace.storage.CompactionGoals;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.segment.LogChangedException;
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

    /** Under {@code log.cleaner.io.max.bytes.per.second}, a step does this long's worth of I/O and then pauses. */
    private static final double STEP_SECONDS = 0.3;

    private final EpochContext context;
    private final Supplier<CompactionGoals> goals;
    private final DeadlineTimer timer;
    private @Nullable Compaction pass;
    /** Ends the throttle's pause. The pause is a timer, so that it holds no I/O thread. */
    private @Nullable Runnable endPause;

    /** What the {@link CompactionQueue} has granted to the pass. */
    private long offsetMapBytes;

    private long backoffMs;
    private boolean enabled;
    /** Waiting in the {@link CompactionQueue}, compacting, or backing off after a failure. */
    private boolean busy;

    private boolean closed;

    CompactionRunner(EpochContext context, Supplier<CompactionGoals> goals) {
        this.context = context;
        this.goals = goals;
        this.timer = context.newTimer(this::check);
    }

    void configure() {
        CleanerLimits limits = context.cleanerLimits();
        enabled = !closed && limits.compactionEnabled() && context.policy().compacts();
        backoffMs = Math.max(MIN_BACKOFF_MS, limits.compactionBackoffMs());
        // A pass under way follows the old settings, which may remove more than the new ones allow.
        if (pass != null) {
            pass.cancel();
        }
        if (endPause != null) {
            endPause.run();
        }
        if (enabled && busy) {
            context.compactionQueue().admit();
        }
        review();
    }

    /** Call it after anything that may make a pass due. */
    void review() {
        if (enabled && !busy && context.log().startOffset() < context.log().endOffset()) {
            timer.checkWithin(backoffMs);
        }
    }

    boolean isCompacting() {
        return pass != null;
    }

    void close() {
        closed = true;
        configure();
        timer.cancel();
    }

    private void check() {
        if (!enabled || busy) {
            return;
        }
        try {
            context.log().compactor().rollIfOverdue(goals.get());
        } catch (IOException e) {
            backOff(e);
            return;
        }
        context.flusher().onAppended();
        long delayMs = context.log().compactor().msUntilDue(goals.get());
        if (delayMs > 0) {
            timer.checkWithin(Math.max(delayMs, backoffMs));
            return;
        }
        busy = true;
        context.compactionQueue()
                .acquire(
                        context.log().compactor().wantedOffsetMapBytes(),
                        granted -> context.loop().execute(() -> begin(granted)));
    }

    private void begin(long grantedBytes) {
        offsetMapBytes = grantedBytes;
        pass = enabled ? context.log().compactor().begin(goals.get(), offsetMapBytes) : null;
        if (pass == null) {
            context.compactionQueue().release(offsetMapBytes);
            resume();
        } else {
            if (LOG.isDebugEnabled()) {
                LOG.debug(
                        "Compacting {}, which has {} bytes",
                        context.name(),
                        context.log().sizeInBytes());
            }
            draft(pass);
        }
    }

    private void draft(Compaction current) {
        double bytesPerSecond = context.compactionQueue().bytesPerSecond();
        long maxBytes = (long) Math.ceil(Math.max(1, bytesPerSecond * STEP_SECONDS));
        long startMs = context.nowMs();
        context.replica().runConcurrently(() -> current.draft(maxBytes), failure -> {
            long pauseMs = (long) (1000.0 * current.stepBytes() / bytesPerSecond) - (context.nowMs() - startMs);
            if (failure.isPresent()) {
                end(current, failure.filter(cause -> !(cause instanceof LogChangedException)));
            } else if (pauseMs > 0 && !current.isCancelled()) {
                pause(Math.min(pauseMs, Integer.MAX_VALUE), current);
            } else {
                proceed(current);
            }
        });
    }

    private void pause(long pauseMs, Compaction current) {
        Loop.Timer wakeUp =
                context.loop().schedule(pauseMs, () -> requireNonNull(endPause).run());
        endPause = () -> {
            endPause = null;
            wakeUp.cancel();
            proceed(current);
        };
    }

    private void proceed(Compaction current) {
        if (!current.isDrafted() && !current.isCancelled()) {
            draft(current);
            return;
        }
        IoTask commit = current.isDrafted() ? current.install(goals.get().purgeOffset()) : null;
        if (commit == null) {
            end(current, Optional.empty());
            return;
        }
        context.replica().persist(commit, () -> {
            if (current.isFinished() || closed) {
                end(current, Optional.empty());
            } else {
                draft(current);
            }
        });
    }

    private void end(Compaction ended, Optional<IOException> failure) {
        if (LOG.isDebugEnabled()) {
            LOG.debug(
                    "Compaction of {} has {}, leaving {} bytes",
                    context.name(),
                    ended.isFinished() ? "finished" : "stopped early",
                    context.log().sizeInBytes());
        }
        context.replica().runConcurrently(ended::close, cleanUpFailure -> {
            pass = null;
            context.compactionQueue().release(offsetMapBytes);
            failure.or(() -> cleanUpFailure).ifPresentOrElse(this::backOff, this::resume);
        });
    }

    private void backOff(IOException cause) {
        LOG.error("Compacting {} failed; retrying in {} ms: {}", context.name(), RETRY_DELAY_MS, cause.getMessage());
        if (!closed) {
            context.replica().onError(cause);
        }
        busy = true;
        context.loop().schedule(RETRY_DELAY_MS, this::resume);
    }

    private void resume() {
        busy = false;
        if (enabled) {
            timer.checkWithin(MIN_BACKOFF_MS);
        }
    }
}
