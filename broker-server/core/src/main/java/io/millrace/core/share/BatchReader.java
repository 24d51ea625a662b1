package io.millrace.core.share;

import io.millrace.common.Done;
import io.millrace.records.AbortedBatches;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.replication.Leader;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.io.IoKind;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.read.Lease;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Finds the batches that hold offsets of a leader's log, without blocking its shard. It keeps what it has read leased until
 * {@link #release}, which must come in the same task.
 */
final class BatchReader {
    private static final int RETRY_MS = 50;
    private static final int MIN_READ_BYTES = 1024;

    /**
     * A batch and its place in a lease. After compaction it may begin above the offset that was asked for.
     *
     * @param hasRecords false for a transaction's marker, an empty batch, and an aborted one that is not to be seen
     */
    record Found(RecordBatch batch, boolean hasRecords, Lease lease, int position) {}

    private final LedPartition partition;
    private final Runnable onLoaded;
    private final List<Lease> leases = new ArrayList<>();
    private Iterator<RecordBatch> batches = Collections.emptyIterator();
    private AbortedBatches aborted = new AbortedBatches();
    private @Nullable Found current;
    private int position;
    private long bytesPerOffset = MIN_READ_BYTES;
    private long lastBatchBytes;
    private boolean isLoading;
    private long loadedOffset = -1;

    /** {@code onLoaded} runs on the shard when a batch that was not in memory is worth asking for again. */
    BatchReader(LedPartition partition, Runnable onLoaded) {
        this.partition = partition;
        this.onLoaded = onLoaded;
    }

    /**
     * Null if the batch must first come from the disk or the object store.
     *
     * @param offset in the log, and visible under the isolation
     * @param likelyOffsets how many the caller expects to ask for from here on
     * @throws IOException if the log cannot be read; the leader has been told
     */
    @Nullable
    Found find(long offset, long likelyOffsets, int maxBytes, boolean isReadCommitted) throws IOException {
        if (current != null && current.batch().baseOffset() <= offset && advanceTo(offset)) {
            return current;
        }
        // Every byte that is read has its CRC checked, so a read asks for little more than is needed.
        int bytes = (int) Math.min(maxBytes, Math.min(likelyOffsets, maxBytes) * bytesPerOffset + lastBatchBytes);
        if (isLoading || (offset != loadedOffset && beginLoading(offset, bytes, isReadCommitted))) {
            return null;
        }
        loadedOffset = -1;
        read(offset, bytes, isReadCommitted);
        if (advanceTo(offset)) {
            return current;
        }
        isLoading = true; // Too many segments are leased.
        partition.loop().schedule(RETRY_MS, () -> endLoading(-1));
        return null;
    }

    void release() {
        leases.forEach(Lease::close);
        leases.clear();
        batches = Collections.emptyIterator();
        current = null;
    }

    private void read(long offset, int bytes, boolean isReadCommitted) throws IOException {
        Leader leader = partition.leader();
        try {
            long endOffset = isReadCommitted ? leader.lastStableOffset() : leader.highWatermark();
            Lease lease = leader.log().readRecords(offset, endOffset, bytes, true, 0);
            leases.add(lease);
            aborted = new AbortedBatches();
            if (isReadCommitted && !lease.isEmpty()) {
                leader.log().abortedIn(lease).forEach(each -> aborted.add(each.producerId(), each.firstOffset()));
            }
            batches = RecordBatches.in(lease.bytes()).iterator();
            current = null;
            position = 0;
        } catch (IOException e) {
            leader.onError(e);
            throw e;
        }
    }

    private boolean advanceTo(long offset) {
        while (current == null || current.batch().nextOffset() <= offset) {
            if (!batches.hasNext()) {
                return false;
            }
            RecordBatch batch = batches.next();
            current = new Found(
                    batch, aborted.admits(batch) && batch.recordCount() > 0, leases.get(leases.size() - 1), position);
            position += batch.sizeInBytes();
            if (current.hasRecords()) {
                lastBatchBytes = batch.sizeInBytes();
                bytesPerOffset = 1 + lastBatchBytes / (batch.nextOffset() - batch.baseOffset());
            }
        }
        return true;
    }

    private boolean beginLoading(long offset, int bytes, boolean isReadCommitted) {
        CompletableFuture<Done> remote = partition.leader().loadRemote(offset);
        ReadableLog log = partition.leader().log();
        IoTask warmUp = isReadCommitted ? log.warmUpCommitted(offset, bytes) : log.warmUp(offset, bytes);
        // If loading fails, the read meets the same error and reports it.
        if (remote != null) {
            remote.whenComplete((done, failure) -> partition.loop().execute(() -> endLoading(offset)));
        } else if (warmUp != null) {
            partition
                    .handle()
                    .shard()
                    .offload(partition.handle().name(), IoKind.READ, warmUp, failure -> endLoading(offset));
        }
        isLoading = remote != null || warmUp != null;
        return isLoading;
    }

    private void endLoading(long offset) {
        isLoading = false;
        loadedOffset = offset;
        onLoaded.run();
    }
}
