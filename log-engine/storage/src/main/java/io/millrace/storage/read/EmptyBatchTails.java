package io.millrace.storage.read;

import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import io.millrace.storage.segment.BatchScanner;
import io.millrace.storage.segment.CorruptLogException;
import io.millrace.storage.segment.LogChangedException;
import io.millrace.storage.segment.Segment;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Remembers fetch offsets inside compressed batches after which compaction has left no record in the batch. Finding
 * that out takes decompressing, which must not block a shard, so {@code ReadableLog.warmUp} does it. Thread-safe.
 */
public final class EmptyBatchTails {
    private static final int CAPACITY = 64;

    private final Deque<Long> offsets = new ArrayDeque<>(0);

    static boolean hasRecordFrom(RecordBatch batch, long offset) {
        try (RecordCursor cursor = batch.records()) {
            while (cursor.next()) {
                if (cursor.offset() >= offset) {
                    return true;
                }
            }
            return false;
        }
    }

    /** Blocks. */
    public void examine(Segment segment, long offset) throws IOException {
        try (BatchScanner scanner = segment.scanFrom(offset)) {
            RecordBatch header = scanner.nextHeader();
            while (header.nextOffset() <= offset) {
                header = scanner.nextHeader();
            }
            if (header.baseOffset() < offset
                    && header.recordCount() > 0
                    && header.isCompacted()
                    && !contains(offset)
                    && !hasRecordFrom(scanner.wholeBatch(), offset)) {
                add(segment, offset);
            }
        } catch (CorruptLogException | LogChangedException e) {
            // The read that follows meets the same error, and reports it.
        }
    }

    synchronized boolean contains(long offset) {
        return offsets.contains(offset);
    }

    public synchronized void clear() {
        offsets.clear();
    }

    private synchronized void add(Segment segment, long offset) {
        if (!segment.isOutdated()) {
            offsets.addLast(offset);
        }
        if (offsets.size() > CAPACITY) {
            offsets.removeFirst();
        }
    }
}
