package io.millrace.replication;

import io.millrace.storage.LogCopy;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.directory.LogMove;
import io.millrace.storage.io.IoKind;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drives one {@link LogMove} to its end, on the replica's shard. The replica keeps its role and its log, so appends and
 * reads go on throughout. Only the log's ordered tasks, such as flushes, wait while it switches over.
 */
final class ReplicaMover {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaMover.class);

    private static final int MAX_TAIL_STEPS = 8;
    private static final long RETRY_DELAY_MS = 100;

    private final Shard shard;
    private final Replica replica;
    private final LogTaskRunner tasks;
    private final PartitionLog log;
    private final LogMove move;
    private final LogCopy copy;

    /** Completing it lets the log's ordered tasks go on. */
    private CompletableFuture<Void> hold = CompletableFuture.completedFuture(null);

    private long turnBytes;

    ReplicaMover(Shard shard, Replica replica, LogTaskRunner tasks, PartitionLog log, LogMove move) {
        this.shard = shard;
        this.replica = replica;
        this.tasks = tasks;
        this.log = log;
        this.move = move;
        this.copy = move.logCopy();
    }

    boolean drives(@Nullable LogMove other) {
        return move.equals(other);
    }

    void awaitTurn() {
        shard.moveThrottle().acquire(() -> shard.loop().execute(this::takeTurn));
    }

    /** Deletes what the ended move has left, and lets compaction go on. */
    void cleanUp() {
        tasks.concurrently(move::cleanUp, failure -> {});
        if (!shard.isStopped()) {
            replica.runInOrder(() -> {}, failure -> {});
        }
    }

    private void takeTurn() {
        if (!shard.isStopped() && !move.hasEnded() && !log.isUsable() && !replica.isLogBusy()) {
            tasks.inOrder(move::cancel, failure -> endTurn(0));
        } else if (!mayCopy()) {
            endTurn(RETRY_DELAY_MS);
        } else {
            run(copy.prepare(shard.moveThrottle().stepBytes(isAutomatic())), this::onCaughtUp);
        }
    }

    /** A repair writes files that the copy does not follow, so the move waits for its end. */
    private boolean mayCopy() {
        return !shard.isStopped()
                && !move.hasEnded()
                && log.equals(replica.idleLog())
                && log.isUsable()
                && !log.damage().exists()
                && !replica.hasRepairDraft();
    }

    private void onCaughtUp() {
        if (!copy.pauseCompaction()) {
            endTurn(RETRY_DELAY_MS);
            return;
        }
        hold = new CompletableFuture<>();
        tasks.holdUntil(hold, () -> {
            if (mayCopy()) {
                run(copy.prepare(MoveThrottle.MAX_STEP_BYTES), () -> copyTail(MAX_TAIL_STEPS));
            } else {
                endTurn(RETRY_DELAY_MS);
            }
        });
    }

    private void copyTail(int stepsLeft) {
        LogCopy.Step last = copy.prepareTail(MoveThrottle.MAX_STEP_BYTES);
        if (last != null && last.isComplete() && last.isSmall()) {
            switchOver(last);
        } else if (last != null && stepsLeft > 0) {
            run(last, () -> copyTail(stepsLeft - 1));
        } else {
            endTurn(0);
        }
    }

    private void switchOver(LogCopy.Step last) {
        try {
            last.run();
            turnBytes += last.bytes();
            if (!last.isComplete()) {
                endTurn(0);
                return;
            }
            move.switchOver();
        } catch (IOException e) {
            giveUp(e);
            return;
        }
        shard.offload(move.partition(), IoKind.FLUSH, move::commit, failure -> {
            if (failure.isPresent()) {
                // Before the hold ends, so that no flush is confirmed in a directory that recovery may not take.
                log.abandon("its move to " + move.target() + " failed");
                replica.reconcile();
            } else {
                LOG.info("{} has moved from {} to {}", move.partition(), move.source(), move.target());
            }
            endTurn(0);
        });
    }

    /** Runs a step on the I/O pool, and goes on if the copy has caught up with it. */
    private void run(LogCopy.Step step, Runnable onComplete) {
        tasks.concurrently(() -> move.copy(step), failure -> {
            turnBytes += step.bytes();
            if (failure.isPresent()) {
                giveUp(failure.get());
            } else if (step.isComplete() && mayCopy()) {
                onComplete.run();
            } else {
                endTurn(0);
            }
        });
    }

    private void giveUp(IOException cause) {
        LOG.error(
                "Moving {} to {} failed, and it stays in {}: {}",
                move.partition(),
                move.target(),
                move.source(),
                cause.getMessage());
        hold.complete(null);
        if (shard.isStopped()) {
            return;
        }
        if (cause instanceof LogCopy.SourceException
                && cause.getCause() instanceof IOException ofLog
                && log.isUsable()) {
            replica.onError(ofLog);
        }
        tasks.inOrder(() -> move.fail(cause), failure -> endTurn(0));
    }

    private void endTurn(long delayMs) {
        hold.complete(null);
        if (shard.isStopped()) {
            return;
        }
        shard.moveThrottle().release(turnBytes, isAutomatic());
        turnBytes = 0;
        if (move.hasEnded()) {
            cleanUp();
        } else if (delayMs > 0) {
            shard.loop().schedule(delayMs, this::awaitTurn);
        } else {
            awaitTurn();
        }
    }

    private boolean isAutomatic() {
        return !log.flags().isPinned();
    }
}
