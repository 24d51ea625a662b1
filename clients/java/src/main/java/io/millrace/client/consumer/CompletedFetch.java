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
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Iterates over a partition's records in consecutive responses, skipping control batches and aborted records. */
final class CompletedFetch implements AutoCloseable {
    final long nextOffset;
    final int lastEpoch;

    private final Iterator<PartitionBatches> parts;
    private final boolean checksCrcs;
    private Iterator<RecordBatch> batches = Collections.emptyIterator();
    private AbortedBatches aborted = new AbortedBatches();
    private @Nullable RecordBatch batch;
    private @Nullable RecordCursor records;

    CompletedFetch(List<PartitionBatches> parts, boolean checksCrcs) {
        PartitionBatches last = parts.get(parts.size() - 1);
        int epoch = OffsetAndMetadata.UNKNOWN_EPOCH;
        for (RecordBatch each : batchesOf(last)) {
            epoch = each.isGap() ? OffsetAndMetadata.UNKNOWN_EPOCH : each.leaderEpoch();
        }
        this.nextOffset = last.getNextOffset();
        this.lastEpoch = epoch;
        this.parts = parts.iterator();
        this.checksCrcs = checksCrcs;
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
            while (!batches.hasNext()) {
                if (!parts.hasNext()) {
                    return null;
                }
                begin(parts.next());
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

    /** Each response lists the aborted transactions that reach into it. */
    private void begin(PartitionBatches part) {
        batches = batchesOf(part).iterator();
        aborted = new AbortedBatches();
        part.getAbortedList().forEach(each -> aborted.add(each.getProducerId(), each.getFirstOffset()));
    }

    private static Iterable<RecordBatch> batchesOf(PartitionBatches part) {
        return RecordBatches.in(part.getBatches().asReadOnlyByteBuffer());
    }
}
