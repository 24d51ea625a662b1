package io.millrace.core.share;

import io.millrace.core.share.BatchReader.Found;
import io.millrace.core.share.RecordRange.State;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.Header;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The dead letters that go into one write: those that are due first, as far as their records are in memory. */
final class DeadLetterBatch {
    private static final int MAX_BYTES = 256 << 10;

    /** Bounds the reading, since each dead letter may come from another batch. */
    private static final int MAX_SOURCE_BATCHES = 64;

    private final LedPartition partition;
    private final ShareState state;
    private final int maxRecords;
    private final long wallClockMs;
    private final BatchBuilder builder = new BatchBuilder(Compression.NONE);
    private final List<RecordRange> covered = new ArrayList<>();
    private int records;

    DeadLetterBatch(LedPartition partition, ShareState state, int maxRecords, long wallClockMs) {
        this.partition = partition;
        this.state = state;
        this.maxRecords = maxRecords;
        this.wallClockMs = wallClockMs;
    }

    void fill(BatchReader reader) throws IOException {
        long nowMs = partition.nowMs();
        List<RecordRange> due = state.ranges().in(State.DEAD_LETTER).stream()
                .takeWhile(range -> range.deadlineMs <= nowMs)
                .limit(MAX_SOURCE_BATCHES)
                .toList();
        int sourceBatches = 0;
        for (RecordRange range : due) {
            long offset = range.first;
            for (long before = -1;
                    offset > before && offset <= range.last && hasRoom() && sourceBatches < MAX_SOURCE_BATCHES;
                    sourceBatches++) {
                before = offset;
                offset = addFrom(range, offset, reader);
            }
            boolean isWhole = offset > range.last;
            if (offset > range.first) {
                covered.add(state.ranges().upTo(range, offset - 1));
            }
            if (!isWhole) {
                return;
            }
        }
    }

    /** Empty if the first record must be loaded first. */
    List<RecordRange> covered() {
        return covered;
    }

    int recordCount() {
        return records;
    }

    RecordBatch build() {
        return builder.build();
    }

    /** Adds dead letters from one batch of the log, and returns the offset after them. */
    private long addFrom(RecordRange range, long fromOffset, BatchReader reader) throws IOException {
        long logStartOffset = partition.leader().log().startOffset();
        if (!state.config().copiesRecord() || fromOffset < logStartOffset) {
            return addWithoutRecords(
                    range, fromOffset, state.config().copiesRecord() ? logStartOffset : Long.MAX_VALUE);
        }
        // A new leader's high watermark may not have reached the record yet.
        Found found = fromOffset < partition.leader().highWatermark()
                ? reader.find(fromOffset, range.last - fromOffset + 1, MAX_BYTES, false)
                : null;
        if (found == null) {
            return fromOffset;
        }
        long offset = fromOffset;
        if (found.hasRecords()) {
            try (RecordCursor cursor = found.batch().records()) {
                while (cursor.next()) {
                    offset = addWithoutRecords(range, offset, cursor.offset());
                    if (offset > range.last || !hasRoom()) {
                        return offset;
                    }
                    if (offset == cursor.offset()) {
                        LogRecord record = cursor.toRecord();
                        add(range, offset++, record.key(), record.value(), record.headers());
                    }
                }
            }
        }
        return addWithoutRecords(range, offset, found.batch().nextOffset());
    }

    /** Also for records that retention or compaction has removed since they were delivered. */
    private long addWithoutRecords(RecordRange range, long fromOffset, long toOffset) {
        long offset = fromOffset;
        while (offset < toOffset && offset <= range.last && hasRoom()) {
            add(range, offset++, null, null, List.of());
        }
        return offset;
    }

    private void add(
            RecordRange range, long offset, byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
        builder.add(wallClockMs, key, value, DeadLetterHeaders.of(partition, range, offset, headers));
        records++;
    }

    private boolean hasRoom() {
        return records < maxRecords && builder.sizeInBytes() < MAX_BYTES;
    }
}
