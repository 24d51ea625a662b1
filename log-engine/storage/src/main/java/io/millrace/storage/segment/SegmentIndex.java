package io.millrace.storage.segment;

import io.millrace.records.RecordBatch;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.io.SideFile;
import io.millrace.storage.producer.TransactionIndex;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One segment's offset index and time index: a sparse list of batch boundaries, each with the largest timestamp before
 * it. Offsets, positions and those timestamps all ascend, so one list serves every lookup. Thread-safe.
 */
public final class SegmentIndex {
    /** At this many entries, every other entry is dropped and the spacing doubles. */
    public static final int MAX_ENTRIES = 1024;

    private static final int SUMMARY_BYTES = 6 * Long.BYTES + 4 * Integer.BYTES;
    private static final int ENTRY_BYTES = 2 * Long.BYTES + Integer.BYTES;

    /** An estimate for the objects of an empty index, and its place in the {@link IndexCache}. */
    private static final int EMPTY_HEAP_BYTES = 1024;

    private final TransactionIndex transactions = new TransactionIndex();
    private long[] offsets = new long[2];
    private int[] positions = new int[2];
    private long[] timestampsBefore = new long[2];
    private int count;
    private int minSpacingBytes = 1;

    private OffsetPosition lastBatch;
    private OffsetPosition end;
    private long lastBatchFingerprint;
    private long firstTimestamp = RecordBatch.NO_TIMESTAMP;
    private long maxTimestamp = RecordBatch.NO_TIMESTAMP;

    SegmentIndex(long baseOffset) {
        end = new OffsetPosition(baseOffset, 0);
        lastBatch = end;
        addEntry(baseOffset, 0, maxTimestamp);
    }

    /** Takes note of the batch that follows those seen so far. */
    synchronized void add(RecordBatch batch, int intervalBytes) {
        if (end.position() == 0) {
            firstTimestamp = batch.maxTimestamp();
        } else if (end.position() - positions[count - 1] >= Math.max(intervalBytes, minSpacingBytes)) {
            addEntry(end.offset(), end.position(), maxTimestamp);
        }
        lastBatch = end;
        end = end.after(batch);
        lastBatchFingerprint = BatchFingerprint.of(batch);
        maxTimestamp = Math.max(maxTimestamp, batch.maxTimestamp());
        if (batch.isTransactional()) {
            transactions.add(batch);
        }
    }

    /** Passes over batches that cannot be read. */
    synchronized void skip(DamagedRange range) {
        lastBatch = end;
        end = range.to();
        lastBatchFingerprint = (long) range.leaderEpoch() << Integer.SIZE;
    }

    public TransactionIndex transactions() {
        return transactions;
    }

    synchronized long heapBytes() {
        return EMPTY_HEAP_BYTES
                + (long) offsets.length * ENTRY_BYTES
                + (long) transactions.size() * TransactionIndex.HEAP_BYTES_PER_ENTRY;
    }

    public synchronized List<OffsetPosition> entries() {
        return IntStream.range(0, count).mapToObj(this::entry).toList();
    }

    public synchronized OffsetPosition end() {
        return end;
    }

    public synchronized OffsetPosition lastBatch() {
        return lastBatch;
    }

    public synchronized boolean endsWith(RecordBatch batch) {
        return batch.nextOffset() == end.offset() && BatchFingerprint.of(batch) == lastBatchFingerprint;
    }

    public synchronized int lastEpoch() {
        return end.position() == 0 ? -1 : BatchFingerprint.epochOf(lastBatchFingerprint);
    }

    synchronized long firstTimestamp() {
        return firstTimestamp;
    }

    synchronized long maxTimestamp() {
        return maxTimestamp;
    }

    /** The last entry within both limits, or else the segment's start. */
    public synchronized OffsetPosition floor(long maxOffset, long maxPosition) {
        return entry(lastWhere(at -> offsets[at] <= maxOffset && positions[at] <= maxPosition));
    }

    /** The last entry before which every record is older than this. */
    public synchronized OffsetPosition floorByTime(long timestamp) {
        return entry(lastWhere(at -> timestampsBefore[at] < timestamp));
    }

    /** A position by which the batch that holds this offset has ended. */
    public synchronized int positionBeyond(long offset) {
        int next = lastWhere(at -> offsets[at] <= offset) + 1;
        return next < count ? positions[next] : end.position();
    }

    /** A copy that ends at least one batch before the one holding this offset, to be completed by {@link #add}. */
    synchronized SegmentIndex rewoundBefore(long offset) {
        // The transaction index cannot be rewound, so it is rebuilt from the segment's start.
        int last = transactions.size() > 0 ? 0 : Math.max(0, lastWhere(at -> offsets[at] <= offset) - 1);
        var copy = new SegmentIndex(offsets[0]);
        for (int at = 1; at <= last; at++) {
            copy.addEntry(offsets[at], positions[at], timestampsBefore[at]);
        }
        copy.minSpacingBytes = minSpacingBytes;
        copy.end = entry(last);
        copy.firstTimestamp = last == 0 ? RecordBatch.NO_TIMESTAMP : firstTimestamp;
        copy.maxTimestamp = timestampsBefore[last];
        return copy;
    }

    synchronized byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(SUMMARY_BYTES + (count - 1) * ENTRY_BYTES + transactions.encodedBytes());
        out.putLong(offsets[0]).putLong(end.offset()).putInt(end.position());
        out.putLong(lastBatch.offset()).putInt(lastBatch.position());
        out.putLong(lastBatchFingerprint);
        out.putLong(firstTimestamp).putLong(maxTimestamp);
        out.putInt(minSpacingBytes).putInt(count - 1);
        for (int at = 1; at < count; at++) {
            out.putLong(offsets[at]).putInt(positions[at]).putLong(timestampsBefore[at]);
        }
        transactions.writeTo(out);
        return out.array();
    }

    /** Null if the file is missing, damaged or another segment's. It may still be out of date. */
    public static @Nullable SegmentIndex read(PartitionDirectory directory, long baseOffset) throws IOException {
        ByteBuffer in = SideFile.INDEX.read(directory.disk(), directory.index(baseOffset));
        if (in == null || in.getLong() != baseOffset) {
            return null;
        }
        var index = new SegmentIndex(baseOffset);
        index.end = new OffsetPosition(in.getLong(), in.getInt());
        index.lastBatch = new OffsetPosition(in.getLong(), in.getInt());
        index.lastBatchFingerprint = in.getLong();
        index.firstTimestamp = in.getLong();
        index.maxTimestamp = in.getLong();
        index.minSpacingBytes = in.getInt();
        for (int left = in.getInt(); left > 0; left--) {
            index.addEntry(in.getLong(), in.getInt(), in.getLong());
        }
        if (in.hasRemaining()) { // Version 1 ends here.
            index.transactions.readFrom(in);
        }
        return index;
    }

    private OffsetPosition entry(int at) {
        return new OffsetPosition(offsets[at], positions[at]);
    }

    /** The last entry that passes a test which all before it pass too; the first entry if none does. */
    private int lastWhere(IntPredicate test) {
        int low = 0;
        int high = count - 1;
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (test.test(middle)) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    private void addEntry(long offset, int position, long timestampBefore) {
        if (count == MAX_ENTRIES) {
            thin();
        } else if (count == offsets.length) {
            offsets = Arrays.copyOf(offsets, 2 * count);
            positions = Arrays.copyOf(positions, 2 * count);
            timestampsBefore = Arrays.copyOf(timestampsBefore, 2 * count);
        }
        offsets[count] = offset;
        positions[count] = position;
        timestampsBefore[count] = timestampBefore;
        count++;
    }

    private void thin() {
        count /= 2;
        for (int at = 1; at < count; at++) {
            offsets[at] = offsets[2 * at];
            positions[at] = positions[2 * at];
            timestampsBefore[at] = timestampsBefore[2 * at];
        }
        minSpacingBytes = positions[count - 1] / (count - 1);
    }
}
