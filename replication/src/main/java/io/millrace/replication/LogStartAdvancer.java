package io.millrace.replication;

import io.millrace.storage.PartitionLog;
import io.millrace.storage.io.IoTask;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Raises a replica's log start offset towards a goal, one durable step at a time, and deletes the segments below it.
 */
final class LogStartAdvancer {
    private static final Logger LOG = LoggerFactory.getLogger(LogStartAdvancer.class);
    private static final long RETRY_DELAY_MS = 1000;

    private final EpochContext context;
    private final PartitionLog log;
    private long goalOffset;
    private boolean moving;
    private boolean closed;

    LogStartAdvancer(EpochContext context) {
        this.context = context;
        this.log = context.log();
    }

    /** The log start offset never passes the high watermark. */
    void advanceTo(long offset) {
        goalOffset = Math.max(goalOffset, offset);
        review();
    }

    void review() {
        if (closed) {
            return;
        }
        IoTask removal = log.logStart().prepareRemoval();
        if (removal != null) {
            context.replica()
                    .runInOrder(
                            removal,
                            failure -> failure.ifPresent(cause -> LOG.warn(
                                    "Cannot delete the segments of {} below the log start offset: {}",
                                    context.name(),
                                    cause.toString())));
        }
        long offset = Math.min(goalOffset, log.highWatermark());
        if (moving || offset <= log.startOffset()) {
            return;
        }
        moving = true;
        try {
            IoTask move = log.logStart().prepareMove(offset);
            context.replica().runInOrder(move, failure -> failure.ifPresentOrElse(this::backOff, this::resume));
        } catch (IOException e) {
            backOff(e);
        }
    }

    void close() {
        closed = true;
    }

    private void backOff(IOException cause) {
        LOG.error(
                "Cannot advance the log start offset of {}; retrying in {} ms: {}",
                context.name(),
                RETRY_DELAY_MS,
                cause.toString());
        context.loop().schedule(RETRY_DELAY_MS, this::resume);
    }

    private void resume() {
        moving = false;
        review();
    }
}
