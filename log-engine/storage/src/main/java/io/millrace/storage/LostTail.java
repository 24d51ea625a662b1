package io.millrace.storage;

import io.millrace.records.CompactedBatches;
import io.millrace.records.RecordBatch;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.storage.read.Lease;
import io.millrace.storage.segment.CorruptLogException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Prepares a log that has lost its tail for leading: fills the lost offsets with empty batches, so that none is
 * assigned twice.
 */
public final class LostTail {
    private static final Logger LOG = LoggerFactory.getLogger(LostTail.class);

    private LostTail() {}

    public static boolean exists(PartitionLog log, int leaderEpoch) {
        return log.flags().usedOffset() > log.endOffset() || log.lastEpoch() > leaderEpoch;
    }

    /** Returns how many offsets were given up. Blocks. */
    public static long close(PartitionLog log, int leaderEpoch) throws IOException {
        if (log.lastEpoch() > leaderEpoch) {
            restampLastBatch(log, leaderEpoch);
        }
        long from = log.endOffset();
        long to = log.flags().usedOffset();
        if (from < to) {
            LOG.error("Offsets {} to {} of {} are lost, since no replica has them", from, to - 1, log.path());
            // The markers of open transactions may be among the lost batches, and no coordinator writes a marker twice.
            for (ActiveProducer open : log.producers().openTransactions()) {
                log.appendAsLeader(LostMarkers.markerOf(open, false).toBatch(log.nowMs()), leaderEpoch);
            }
            while (log.endOffset() < to) {
                long end = Math.min(to, log.endOffset() + Integer.MAX_VALUE);
                log.appendAsLeader(
                        CompactedBatches.gap(log.endOffset(), end, leaderEpoch, RecordBatch.NO_TIMESTAMP), leaderEpoch);
            }
        }
        // The used offset stays on record, since no checkpoint would tell of the loss of these batches yet.
        log.prepareFlush(true).run();
        return Math.max(0, to - from);
    }

    /** A leader epoch from the future is a flipped bit, which recovery cannot detect in the last batch. */
    private static void restampLastBatch(PartitionLog log, int leaderEpoch) throws IOException {
        long offset = log.endOfEpoch(leaderEpoch).endOffset();
        ByteBuffer copy;
        try (Lease lease = log.read(offset, Long.MAX_VALUE, 0, true)) {
            copy = ByteBuffer.allocate(lease.sizeInBytes()).put(lease.bytes()).flip();
        } catch (CorruptLogException e) {
            copy = ByteBuffer.allocate(0);
        }
        log.flags().setUsedOffset(Math.max(log.endOffset(), log.flags().usedOffset()));
        log.truncateTo(offset);
        if (copy.hasRemaining() && log.endOffset() == offset) {
            log.appendAsLeader(RecordBatch.at(copy, 0), leaderEpoch);
        }
    }
}
