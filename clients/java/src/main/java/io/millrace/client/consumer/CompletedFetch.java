package io.millrace.client.consumer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.records.AbortedBatches;
import io.millrace.records.BatchFault;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.v1.PartitionBatches;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Iterates over one response's records for one partition, skipping control batches and aborted records. */
final class CompletedFetch implements AutoCloseable {
    final long nextOffset;
    final int lastEpoch;

    private final Iterator<RecordBatch> batches;
    private final AbortedBatches aborted = new AbortedBatches();
    private final boolean checksCrcs;
    private @Nullable RecordBatch batch;
    private @Nullable RecordCursor records;

    CompletedFetch(PartitionBatches fetched, boolean checksCrcs) {
        Iterable<RecordBatch> all = RecordBatches.in(fetched.getBatches().asReadOnlyByteBuffer());
        int epoch = OffsetAndMetadata.UNKNOWN_EPOCH;
        for (RecordBatch each : all) {
            epoch = each.isGap() ? OffsetAndMetadata.UNKNOWN_EPOCH : each.leaderEpoch();
        }
        this.nextOffset = fetched.getNextOffset();
        this.lastEpoch = epoch;
        this.batches = all.iterator();
        this.checksCrcs = checksCrcs;
        fetched.getAbortedList().forEach(each -> aborted.add(each.getProducerId(), each.getFirstOffset()));
    }

    /** The next record at or after the offset; null at the end. Throws {@link InvalidBatchException} at damage. */
    @Nullable
    LogRecord next(long fromOffset) {
        while (true) {
            while (records != null && records.next()) {
                if (records.offset() >= fromOffset) {
                    return records.toRecord();
                }
            }
            close();
            if (!batches.hasNext()) {
                return null;
            }
            batch = batches.next();
            if (checksCrcs && !batch.isCrcValid()) {
                throw new InvalidBatchException(BatchFault.CORRUPT, "Its batch does not match its checksum");
            }
            if (aborted.admits(batch)) {
                records = batch.records();
            }
        }
    }

    /** The batch of the record last returned, or the batch that is damaged. */
    RecordBatch batch() {
        return requireNonNull(batch);
    }

    /** Frees a codec's native memory. */
    @Override
    public void close() {
        RecordCursor open = records;
        records = null;
        if (open != null) {
            open.close();
        }
    }
}
