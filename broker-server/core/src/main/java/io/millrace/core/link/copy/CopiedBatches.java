package io.millrace.core.link.copy;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.records.CompactedBatches;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes a fetch from a link's source fit to be appended. Whole batches stay byte for byte as they are. */
public final class CopiedBatches {
    private final List<ByteBuffer> pieces = new ArrayList<>();
    private final int leaderEpoch;
    private long endOffset;
    private int lastEpoch;
    private boolean isChanged;

    private CopiedBatches(long endOffset, int lastEpoch, int leaderEpoch) {
        this.endOffset = endOffset;
        this.lastEpoch = lastEpoch;
        this.leaderEpoch = leaderEpoch;
    }

    /** The leading batches that are whole. Refuses if the very first is in an old format. */
    public static Outcome<ByteBuffer> whole(ByteBuffer fetched) {
        if (RecordBatches.startWithOldFormat(fetched)) {
            return Outcome.refused(
                    ErrorCode.UNSUPPORTED_VERSION,
                    "The source has records in a format from before Kafka 0.11, which Millrace cannot store. Delete them there, or wait until they expire.");
        }
        int position = fetched.position();
        while (RecordBatch.at(fetched, position).isWholeWithin(fetched.limit() - position)) {
            position += RecordBatch.at(fetched, position).sizeInBytes();
        }
        return Outcome.ok(fetched.slice(fetched.position(), position - fetched.position()));
    }

    /**
     * Batches that continue a log. Kafka's compaction leaves offsets out, and a log here has none missing, so empty batches
     * stand for those.
     *
     * @param leaderEpoch of the partition here, which must be above that of every batch
     */
    static Outcome<ByteBuffer> continuing(ByteBuffer whole, long endOffset, int lastEpoch, int leaderEpoch) {
        var copied = new CopiedBatches(endOffset, lastEpoch, leaderEpoch);
        for (RecordBatch batch : RecordBatches.in(whole)) {
            String fault = copied.add(batch);
            if (fault != null) {
                // The batches before it are copied, and the next fetch begins with this one.
                return copied.pieces.isEmpty()
                        ? Outcome.refused(
                                ErrorCode.CORRUPT_MESSAGE,
                                "The source's batch at offset " + batch.baseOffset() + " " + fault + ".")
                        : Outcome.ok(copied.joined());
            }
        }
        return Outcome.ok(copied.isChanged ? copied.joined() : whole);
    }

    /** Returns what is wrong with the batch, if anything is. */
    private @Nullable String add(RecordBatch batch) {
        if (batch.leaderEpoch() < lastEpoch || batch.leaderEpoch() >= leaderEpoch) {
            return "has leader epoch " + batch.leaderEpoch() + ", after " + lastEpoch + " and in epoch " + leaderEpoch
                    + " here";
        }
        if (!batch.isCrcValid()) {
            return "is damaged";
        }
        if (batch.isControl() && batch.recordCount() > 0 && !isMarker(batch)) {
            return "is a control batch of an unknown kind";
        }
        if (batch.baseOffset() < endOffset) {
            if (batch.recordCount() > 0) {
                return "overlaps the copy, which ends at offset " + endOffset;
            }
            fillTo(batch.nextOffset(), batch);
            return null;
        }
        if (batch.baseOffset() > endOffset) {
            fillTo(batch.baseOffset(), batch);
        }
        if (batch.isControl() && batch.recordCount() == 0) {
            // Kafka empties a marker only when none of its transaction's records is left, so those that are here are
            // void.
            RecordBatch abort =
                    new Marker(batch.producerId(), batch.producerEpoch(), false, 0).toBatch(batch.maxTimestamp());
            abort.stamp(batch.baseOffset(), batch.leaderEpoch());
            isChanged = true;
            take(abort);

        } else {
            take(batch);
        }
        return null;
    }

    /** In the epoch before, so that no epoch ends sooner here than at the source. */
    private void fillTo(long offset, RecordBatch next) {
        isChanged = true;
        while (endOffset < offset) {
            long end = Math.min(offset, endOffset + Integer.MAX_VALUE);
            take(CompactedBatches.gap(
                    endOffset, end, lastEpoch < 0 ? next.leaderEpoch() : lastEpoch, RecordBatch.NO_TIMESTAMP));
        }
    }

    private void take(RecordBatch batch) {
        pieces.add(batch.bytes());
        endOffset = batch.nextOffset();
        lastEpoch = batch.leaderEpoch();
    }

    private ByteBuffer joined() {
        ByteBuffer all = ByteBuffer.allocate(
                pieces.stream().mapToInt(ByteBuffer::remaining).sum());
        pieces.forEach(all::put);
        return all.flip();
    }

    private static boolean isMarker(RecordBatch control) {
        try {
            Marker.of(control);
            return true;
        } catch (InvalidBatchException e) {
            return false;
        }
    }
}
