package io.millrace.storage;

import io.millrace.records.RecordBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What follows from a log's batch headers: its epochs and its producers. A snapshot only saves replaying them. */
final class LogState {
    private final EpochHistory epochs = new EpochHistory();
    private final Producers producers = new Producers();
    private long endOffset;
    private long lastBatchMark;
    private long snapshotOffset;

    /** Knows of nothing before this offset. */
    LogState(long offset) {
        endOffset = offset;
        snapshotOffset = offset;
    }

    /** The state at a batch boundary, from the newest snapshot that fits the log and the headers after it. */
    static LogState rebuild(PartitionFolder folder, Segments segments, long offset, long nowMs) throws IOException {
        LogState state = newestSnapshot(folder, segments, offset);
        for (Segment segment : segments.from(state.endOffset)) {
            if (state.endOffset < offset) {
                state.replay(segment, offset, nowMs);
            }
        }
        return state;
    }

    EpochHistory epochs() {
        return epochs;
    }

    Producers producers() {
        return producers;
    }

    void add(RecordBatch batch, long nowMs, long producerExpirationMs) {
        epochs.add(batch);
        producers.add(batch, nowMs, producerExpirationMs);
        endOffset = batch.nextOffset();
        lastBatchMark = BatchMark.of(batch);
    }

    /** Whether batches were added to the snapshot that this state was built from. */
    boolean isAheadOfSnapshot() {
        return endOffset > snapshotOffset;
    }

    Snapshot snapshot() {
        ByteBuffer out = ByteBuffer.allocate(2 * Long.BYTES + epochs.encodedBytes() + producers.encodedBytes());
        out.putLong(endOffset).putLong(lastBatchMark);
        epochs.writeTo(out);
        producers.writeTo(out);
        return new Snapshot(endOffset, out.array());
    }

    private static LogState newestSnapshot(PartitionFolder folder, Segments segments, long maxOffset)
            throws IOException {
        List<Long> offsets = folder.snapshotOffsets();
        for (int at = offsets.size() - 1; at >= 0; at--) {
            long offset = offsets.get(at);
            LogState state = offset >= segments.baseOffset() && offset <= maxOffset ? read(folder, offset) : null;
            if (state != null && (offset == segments.baseOffset() || state.fits(segments))) {
                return state;
            }
        }
        return new LogState(segments.baseOffset());
    }

    static @Nullable LogState read(PartitionFolder folder, long offset) throws IOException {
        ByteBuffer in = SideFile.SNAPSHOT.read(folder.disk(), folder.snapshot(offset));
        if (in == null || in.getLong() != offset) {
            return null;
        }
        var state = new LogState(offset);
        state.lastBatchMark = in.getLong();
        state.epochs.readFrom(in);
        state.producers.readFrom(in);
        return state;
    }

    private boolean fits(Segments segments) throws IOException {
        try (BatchScanner scanner = segments.holding(endOffset - 1).scanFrom(endOffset - 1)) {
            RecordBatch header = scanner.nextHeader();
            while (header.nextOffset() < endOffset) {
                header = scanner.nextHeader();
            }
            boolean isSameBatch = header.isCompacted()
                    ? header.leaderEpoch() == BatchMark.epochOf(lastBatchMark)
                    : BatchMark.of(header) == lastBatchMark;
            return header.nextOffset() == endOffset && isSameBatch;
        }
    }

    private void replay(Segment segment, long limitOffset, long nowMs) throws IOException {
        try (BatchScanner scanner = segment.scanFrom(endOffset)) {
            while (scanner.hasNext() && endOffset < limitOffset) {
                RecordBatch header = scanner.nextChecked();
                if (header.baseOffset() == endOffset) {
                    scanner.checkEpochFollows(epochs.lastEpoch());
                    add(header, nowMs, Long.MAX_VALUE);
                }
            }
        }
    }
}
