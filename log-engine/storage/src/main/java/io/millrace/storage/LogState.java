package io.millrace.storage;

import io.millrace.records.RecordBatch;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.io.SideFile;
import io.millrace.storage.producer.ProducerMemory;
import io.millrace.storage.producer.ProducerStateTable;
import io.millrace.storage.producer.SequenceVerdict;
import io.millrace.storage.segment.BatchFingerprint;
import io.millrace.storage.segment.BatchScanner;
import io.millrace.storage.segment.CorruptLogException;
import io.millrace.storage.segment.DamagedRange;
import io.millrace.storage.segment.LeaderEpochCache;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.Segments;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The state that follows from a log's batch headers: leader epochs and producers. A snapshot only saves replaying them.
 */
public final class LogState {
    private final LeaderEpochCache epochs = new LeaderEpochCache();
    private final ProducerStateTable producers;

    /** The damaged batches that the replay had to leave out. */
    private final List<DamagedRange> missed = new ArrayList<>(0);

    private long endOffset;
    private long lastBatchFingerprint;
    private long snapshotOffset;

    /** An empty state that starts at this offset. */
    LogState(ProducerMemory memory, long offset) {
        producers = new ProducerStateTable(memory);
        endOffset = offset;
        snapshotOffset = offset;
    }

    /** The state at a batch boundary, from the newest snapshot that fits the log and the headers after it. */
    static LogState rebuild(LogResources resources, PartitionDirectory directory, Segments segments, long offset)
            throws IOException {
        LogState state = newestSnapshot(resources.producerMemory(), directory, segments, offset);
        state.catchUp(segments, offset, resources.clock().millis());
        return state;
    }

    void catchUp(Segments segments, long offset, long nowMs) throws IOException {
        for (Segment segment : segments.from(endOffset)) {
            if (endOffset < offset) {
                replay(segment, offset, nowMs);
            }
        }
    }

    /**
     * False if the replay skipped damaged batches. Such a state is rebuilt after the repair, and never saved as a
     * snapshot.
     */
    boolean isComplete() {
        return missed.isEmpty();
    }

    /** Forgets skipped batches whose segments were deleted before their repair. */
    void forgetMissedBelow(long offset) {
        missed.removeIf(range -> range.to().offset() <= offset);
    }

    SequenceVerdict check(RecordBatch batch, long nowMs, long producerExpirationMs) {
        if (!isComplete()
                && batch.baseSequence() >= 0
                && missed.stream().anyMatch(range -> range.mayBeOf(batch.producerId()))) {
            return SequenceVerdict.of(SequenceVerdict.Kind.AWAITS_REPAIR);
        }
        return producers.check(batch, nowMs, producerExpirationMs);
    }

    LeaderEpochCache epochs() {
        return epochs;
    }

    public ProducerStateTable producers() {
        return producers;
    }

    void add(RecordBatch batch, long nowMs, long producerExpirationMs) {
        epochs.add(batch.leaderEpoch(), batch.baseOffset());
        producers.add(batch, nowMs, producerExpirationMs);
        endOffset = batch.nextOffset();
        lastBatchFingerprint = BatchFingerprint.of(batch);
    }

    /** Whether batches were added to the snapshot that this state was built from. */
    boolean isAheadOfSnapshot() {
        return endOffset > snapshotOffset;
    }

    LogStateSnapshot snapshot() {
        // Another thread must not evict a producer between sizing the buffer and filling it.
        synchronized (producers) {
            ByteBuffer out = ByteBuffer.allocate(2 * Long.BYTES + epochs.encodedBytes() + producers.encodedBytes());
            out.putLong(endOffset).putLong(lastBatchFingerprint);
            epochs.writeTo(out);
            producers.writeTo(out);
            return new LogStateSnapshot(endOffset, out.array());
        }
    }

    private static LogState newestSnapshot(
            ProducerMemory memory, PartitionDirectory directory, Segments segments, long maxOffset) throws IOException {
        List<Long> offsets = directory.snapshotOffsets();
        for (int at = offsets.size() - 1; at >= 0; at--) {
            long offset = offsets.get(at);
            LogState state =
                    offset >= segments.baseOffset() && offset <= maxOffset ? read(memory, directory, offset) : null;
            if (state != null && (offset == segments.baseOffset() || state.fits(segments))) {
                return state;
            }
        }
        return new LogState(memory, segments.baseOffset());
    }

    public static @Nullable LogState read(ProducerMemory memory, PartitionDirectory directory, long offset)
            throws IOException {
        ByteBuffer in = SideFile.SNAPSHOT.read(directory.disk(), directory.snapshot(offset));
        if (in == null || in.getLong() != offset) {
            return null;
        }
        var state = new LogState(memory, offset);
        state.lastBatchFingerprint = in.getLong();
        state.epochs.readFrom(in);
        state.producers.readFrom(in);
        return state;
    }

    private boolean fits(Segments segments) throws IOException {
        if (segments.holding(endOffset - 1).damageAt(endOffset - 1) != null) {
            return true; // The batch is damaged, so the snapshot cannot be checked against it.
        }
        try (BatchScanner scanner = segments.holding(endOffset - 1).scanFrom(endOffset - 1)) {
            RecordBatch header = scanner.nextHeader();
            while (header.nextOffset() < endOffset) {
                header = scanner.nextHeader();
            }
            boolean isSameBatch = header.isCompacted()
                    ? header.leaderEpoch() == BatchFingerprint.epochOf(lastBatchFingerprint)
                    : BatchFingerprint.of(header) == lastBatchFingerprint;
            return header.nextOffset() == endOffset && isSameBatch;
        }
    }

    private void replay(Segment segment, long limitOffset, long nowMs) throws IOException {
        while (endOffset < Math.min(limitOffset, segment.endOffset())) {
            DamagedRange range = segment.damageAt(endOffset);
            if (range == null) {
                replayIntactRun(segment, limitOffset, nowMs);
            } else if (range.restoredHeader() != null) {
                add(range.restoredHeader(), nowMs, Long.MAX_VALUE);
            } else {
                missed.add(range);
                epochs.add(range.leaderEpoch(), endOffset);
                endOffset = range.to().offset();
            }
        }
    }

    private void replayIntactRun(Segment segment, long limitOffset, long nowMs) throws IOException {
        long from = endOffset;
        try (BatchScanner scanner = segment.scanIntactRun(from)) {
            while (scanner.hasNext() && endOffset < limitOffset) {
                RecordBatch header = scanner.nextChecked();
                if (header.baseOffset() == endOffset) {
                    scanner.checkEpochFollows(epochs.lastEpoch());
                    add(header, nowMs, Long.MAX_VALUE);
                }
            }
        }
        if (endOffset == from) {
            throw new CorruptLogException(segment.file().path(), 0, "no batch starts at offset " + from);
        }
    }
}
