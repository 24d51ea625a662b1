package io.millrace.replication;

import io.millrace.storage.IoTask;
import io.millrace.storage.PartitionLog;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves a replica's log start towards a goal, one durable step at a time, and deletes the segments left behind. */
final class StartMover {
    private static final Logger LOG = LoggerFactory.getLogger(StartMover.class);
    private static final long RETRY_DELAY_MS = 1000;

    private final Term term;
    private final PartitionLog log;
    private long goalOffset;
    private boolean moving;
    private boolean closed;

    StartMover(Term term) {
        this.term = term;
        this.log = term.log();
    }

    /** The start follows no faster than the high watermark. */
    void aimAt(long offset) {
        goalOffset = Math.max(goalOffset, offset);
        review();
    }

    void review() {
        if (closed) {
            return;
        }
        IoTask removal = log.front().prepareRemoval();
        if (removal != null) {
            term.replica()
                    .runInOrder(
                            removal,
                            failure -> failure.ifPresent(cause -> LOG.warn(
                                    "Old segments of {} stay on disk for now: {}", term.name(), cause.toString())));
        }
        long offset = Math.min(goalOffset, log.highWatermark());
        if (moving || offset <= log.startOffset()) {
            return;
        }
        moving = true;
        try {
            IoTask move = log.front().prepareMove(offset);
            term.replica().runInOrder(move, failure -> failure.ifPresentOrElse(this::rest, this::resume));
        } catch (IOException e) {
            rest(e);
        }
    }

    void close() {
        closed = true;
    }

    private void rest(IOException cause) {
        LOG.error(
                "The start of {} cannot move, and is tried again in {} ms: {}",
                term.name(),
                RETRY_DELAY_MS,
                cause.toString());
        term.shard().loop().schedule(RETRY_DELAY_MS, this::resume);
    }

    private void resume() {
        moving = false;
        review();
    }
}
