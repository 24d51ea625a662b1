package io.millrace.core.link;

import io.millrace.core.link.proto.LogComparison;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import java.nio.ByteBuffer;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Compares the batches of a copy with those of its source. */
final class BatchComparison {
    private final boolean isCompacted;
    private final LogComparison.Builder result;

    BatchComparison(boolean isCompacted, LogComparison.Builder result) {
        this.isCompacted = isCompacted;
        this.result = result;
    }

    /** Compares from the result's next offset on, as far as both sides reach, and adds to the result. Neither is empty. */
    void compare(ByteBuffer own, ByteBuffer source) {
        NavigableMap<Long, RecordBatch> here = byOffset(own);
        NavigableMap<Long, RecordBatch> there = byOffset(source);
        long end = Math.min(result.getCopiedOffset(), Math.min(endOf(here), endOf(there)));
        var offsets = new TreeSet<>(here.headMap(end).keySet());
        offsets.addAll(there.headMap(end).keySet());
        for (long offset : offsets) {
            String difference = compare(withRecords(here.get(offset)), withRecords(there.get(offset)));
            if (difference != null) {
                result.setProblem("The batch at offset " + offset + " " + difference + ".");
                return;
            }
        }
        result.setNextOffset(end);
    }

    private @Nullable String compare(@Nullable RecordBatch own, @Nullable RecordBatch source) {
        if (own == null || source == null) {
            RecordBatch only = own == null ? source : own;
            if (only != null && !isCompacted) {
                return own == null ? "is missing here" : "is missing at the source";
            }
            countCompacted(only == null || only.isControl() ? 0 : only.recordCount());
            return null;
        }
        if (!source.isCrcValid()) {
            return "is damaged at the source";
        }
        if (own.leaderEpoch() != source.leaderEpoch()) {
            return "has leader epoch " + own.leaderEpoch() + " here, and " + source.leaderEpoch() + " at the source";
        }
        if (own.storedCrc() == source.storedCrc()) {
            countEqual(own.isControl() ? 0 : own.recordCount());
            return null;
        }
        if (isCompacted && own.isControl() && source.isControl()) {
            return Marker.of(own).equals(Marker.of(source)) ? null : "is another marker at the source";
        }
        return isCompacted && (own.isCompacted() || source.isCompacted())
                ? compareRecords(own, source)
                : "has another checksum at the source";
    }

    /** The two sides compact at different times, so only the records that both still have can be compared. */
    private @Nullable String compareRecords(RecordBatch own, RecordBatch source) {
        int equal = 0;
        try (RecordCursor here = own.records();
                RecordCursor there = source.records()) {
            boolean hasMore = there.next();
            while (hasMore && here.next()) {
                while (hasMore && there.offset() < here.offset()) {
                    hasMore = there.next();
                }
                if (hasMore && there.offset() == here.offset()) {
                    if (!here.toRecord().equals(there.toRecord())) {
                        return "has another record at the source";
                    }
                    equal++;
                }
            }
        }
        countEqual(equal);
        countCompacted(own.recordCount() + source.recordCount() - 2 * equal);
        return null;
    }

    private void countEqual(int records) {
        result.setEqualRecords(result.getEqualRecords() + records);
    }

    private void countCompacted(int records) {
        result.setCompactedRecords(result.getCompactedRecords() + records);
    }

    private static @Nullable RecordBatch withRecords(@Nullable RecordBatch batch) {
        return batch == null || batch.recordCount() == 0 ? null : batch;
    }

    private static NavigableMap<Long, RecordBatch> byOffset(ByteBuffer whole) {
        var batches = new TreeMap<Long, RecordBatch>();
        RecordBatches.in(whole).forEach(batch -> batches.put(batch.baseOffset(), batch));
        return batches;
    }

    private static long endOf(NavigableMap<Long, RecordBatch> batches) {
        return batches.lastEntry().getValue().nextOffset();
    }
}
