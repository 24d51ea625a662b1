package io.millrace.storage;

import static java.util.Objects.requireNonNull;

import io.millrace.records.CompactedBatches;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.storage.io.DiskFile;
import io.millrace.storage.io.DiskFiles;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.segment.BatchScanner;
import io.millrace.storage.segment.DamagedRange;
import io.millrace.storage.segment.LeaderEpochCache;
import io.millrace.storage.segment.LogChangedException;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.OffsetPosition;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.SegmentDraft;
import io.millrace.storage.segment.Segments;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Rewrites a damaged segment. It copies intact batches until it needs an offset that it cannot restore itself. The
 * log's owner then calls {@link #accept} with another replica's batches, or {@link #giveUp}. Methods that throw
 * IOException block, and run one at a time beside the log's other tasks.
 */
public final class SegmentRepair {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentRepair.class);
    private static final int MAX_KEPT_RANGES = 16;

    /** Positions are ints. This leaves room for what the draft has not written yet. */
    private static final int MAX_SEGMENT_BYTES = Integer.MAX_VALUE - (1 << 20);

    private final PartitionLog log;
    private final LogResources resources;
    private final PartitionDirectory directory;
    private final Segments segments;
    private final Segment source;
    private final List<DamagedRange> ranges;
    private final LeaderEpochCache epochs;
    private final long stateEndOffset;
    private final boolean rebuildsState;
    private final LostMarkers lostMarkers;
    private @Nullable SegmentDraft draft;
    private @Nullable LogState rebuiltState;
    private int nextRange;
    private long nextOffset;
    private int lastEpoch;
    private long lostOffsets;
    private boolean hasForeignRecords;
    private volatile boolean isCancelled;

    SegmentRepair(
            PartitionLog log, LogResources resources, PartitionDirectory directory, Segments segments, Segment source) {
        this.log = log;
        this.resources = resources;
        this.directory = directory;
        this.segments = segments;
        this.source = source;
        this.ranges = source.damage();
        this.epochs = log.epochs().copy();
        this.stateEndOffset = log.endOffset();
        this.rebuildsState = !log.isStateComplete();
        this.lostMarkers = new LostMarkers(
                directory,
                segments.from(source.baseOffset()),
                rebuildsState ? List.of() : log.producers().openTransactions());
        this.nextOffset = source.baseOffset();
        this.lastEpoch = epochs.epochAt(nextOffset - 1);
    }

    public void start() throws IOException {
        draft = new SegmentDraft(resources, directory, log.settings(), source.baseOffset(), directory.repairDraft());
        advance();
    }

    public boolean hasStarted() {
        return draft != null;
    }

    public boolean isFinished() {
        return nextOffset == source.endOffset();
    }

    /** The offset that the repair needs next. */
    public long wantedOffset() {
        return nextOffset;
    }

    /** Where the damage at {@link #wantedOffset} ends. */
    public long wantedEndOffset() {
        return ranges.get(nextRange).to().offset();
    }

    public long lostOffsets() {
        return lostOffsets;
    }

    /** Takes another replica's batches from {@link #wantedOffset} on. Returns false if the first does not fit there. */
    public boolean accept(ByteBuffer batches) throws IOException {
        long from = nextOffset;
        long end = wantedEndOffset();
        for (int position = batches.position(); position < batches.limit() && nextOffset < end; ) {
            var batch = RecordBatch.at(batches, position);
            if (!batch.isWholeWithin((long) batches.limit() - position) || !batch.isCrcValid()) {
                break;
            }
            position += batch.sizeInBytes();
            // The other replica may have compacted across either end of the range.
            if (batch.isGap() && batch.baseOffset() <= nextOffset && batch.nextOffset() > nextOffset) {
                batch = CompactedBatches.gap(
                        nextOffset, Math.min(end, batch.nextOffset()), batch.leaderEpoch(), batch.maxTimestamp());
            }
            if (!fits(batch, end)) {
                break;
            }
            hasForeignRecords |= batch.recordCount() > 0;
            write(batch);
        }
        boolean hasTaken = nextOffset > from;
        advance();
        return hasTaken;
    }

    /** Writes empty batches in place of the wanted offsets below {@code untilOffset}. */
    public void giveUp(long untilOffset) throws IOException {
        DamagedRange range = ranges.get(nextRange);
        long end = Math.min(untilOffset, wantedEndOffset());
        long from = nextOffset;
        List<Marker> markers = range.mayHoldMarker() ? lostMarkers.in(range, from, end, stateOfDraft()) : List.of();
        while (nextOffset < end - markers.size()) {
            int epoch = Math.max(lastEpoch, epochs.epochAt(nextOffset));
            long gapEnd = Math.min(
                    Math.min(end - markers.size(), nextOffset + Integer.MAX_VALUE),
                    epochs.endOf(epoch, end).endOffset());
            write(CompactedBatches.gap(nextOffset, gapEnd, epoch, RecordBatch.NO_TIMESTAMP));
        }
        for (Marker marker : markers) {
            RecordBatch batch = marker.toBatch(source.maxTimestamp());
            batch.stamp(nextOffset, Math.max(lastEpoch, epochs.epochAt(nextOffset)));
            write(batch);
        }
        if (end > log.startOffset()) {
            lostOffsets += end - Math.max(from, log.startOffset());
            LOG.error(
                    "Offsets {} to {} of {} are lost, since no replica has an intact copy. Markers written in their place: {}",
                    from,
                    end - 1,
                    directory.path(),
                    markers);
        }
        advance();
    }

    /** Any thread may call it. */
    public void cancel() {
        isCancelled = true;
    }

    /** Removes a draft that was not installed. */
    public void close() throws IOException {
        if (draft != null) {
            draft.discard();
        }
    }

    Segment source() {
        return source;
    }

    /** Only for the thread that owns the log. */
    IoTask install(Segments live) throws IOException {
        SegmentDraft ready = requireNonNull(draft);
        if (rebuiltState != null) {
            rebuiltState.catchUp(live, live.endOffset(), log.nowMs());
            log.adoptState(rebuiltState);
        }
        draft = null;
        return log.replaceSegments(ready.segment(), () -> {
            if (hasForeignRecords) {
                // The other replica's batches may hold records that this replica's compaction had removed.
                log.compactor().rewindTo(source.baseOffset());
            }
            keepDamagedBytes();
            ready.commit();
        });
    }

    private boolean fits(RecordBatch batch, long end) {
        int highestEpoch = epochs.epochAt(end);
        return batch.baseOffset() == nextOffset
                && batch.nextOffset() <= end
                && batch.leaderEpoch() >= lastEpoch
                && batch.leaderEpoch() <= highestEpoch
                && (rebuildsState || batch.leaderEpoch() == epochs.epochAt(nextOffset))
                && (long) requireNonNull(draft).segment().size()
                                + batch.sizeInBytes()
                                + source.size()
                                - ranges.get(nextRange).to().position()
                        < MAX_SEGMENT_BYTES;
    }

    private void advance() throws IOException {
        while (!isFinished()) {
            if (nextRange < ranges.size() && nextOffset == wantedEndOffset()) {
                nextRange++;
            } else if (nextRange == ranges.size()) {
                copyIntact(source.endOffset());
            } else if (nextOffset < ranges.get(nextRange).from().offset()) {
                copyIntact(ranges.get(nextRange).from().offset());
            } else if (ranges.get(nextRange).restoredHead() != null) {
                write(ranges.get(nextRange).restore(source.file()));
            } else {
                return;
            }
        }
        SegmentDraft finished = requireNonNull(draft);
        finished.endSource(source);
        finished.seal();
        if (rebuildsState) {
            rebuiltState = LogState.rebuild(
                    resources, directory, withDraft(segments.from(source.endOffset())), stateEndOffset);
        }
    }

    private void copyIntact(long endOffset) throws IOException {
        OffsetPosition from = nextRange == 0
                ? new OffsetPosition(source.baseOffset(), 0)
                : ranges.get(nextRange - 1).to();
        try (var scanner = new BatchScanner(source.file(), from, source.size())) {
            while (nextOffset < endOffset) {
                if (isCancelled) {
                    throw new LogChangedException(source.file().path());
                }
                RecordBatch header = scanner.nextHeader();
                scanner.checkEpochIs(epochs.epochAt(header.baseOffset()));
                write(scanner.wholeBatch());
            }
        }
    }

    private void write(RecordBatch batch) throws IOException {
        requireNonNull(draft).write(batch);
        nextOffset = batch.nextOffset();
        lastEpoch = batch.leaderEpoch();
    }

    private LogState stateOfDraft() throws IOException {
        requireNonNull(draft).drain();
        return LogState.rebuild(resources, directory, withDraft(List.of()), nextOffset);
    }

    private Segments withDraft(List<Segment> later) {
        var all = new Segments(segments.before(source.baseOffset()));
        all.add(requireNonNull(draft).segment());
        later.forEach(all::add);
        return all;
    }

    /** Copies the damaged bytes to {@code .damaged} files for the operator. The repair does not depend on it. */
    private void keepDamagedBytes() {
        Path path = source.file().path();
        try (DiskFile file = directory.disk().open(path)) {
            for (DamagedRange range : ranges.subList(0, Math.min(ranges.size(), MAX_KEPT_RANGES))) {
                long to = Math.min(file.size(), range.to().position());
                if (range.from().position() < to) {
                    DiskFiles.copy(
                            directory.disk(),
                            file,
                            range.from().position(),
                            to,
                            directory.damaged(source.baseOffset()));
                }
            }
        } catch (IOException e) {
            LOG.warn("The damaged bytes of {} are not kept: {}", path, e.toString());
        }
    }
}
