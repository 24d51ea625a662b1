package io.millrace.storage.segment;

import io.millrace.records.RecordBatch;
import io.millrace.storage.io.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Walks a whole segment file, and unlike {@link BatchScanner} goes on after damage. */
public final class DamageScan {
    /**
     * What is known of the segment beforehand.
     *
     * @param endOffset where the segment ends, or Long.MAX_VALUE
     * @param maxDamagedOffset the walk ends at damage that reaches beyond it
     * @param maxFlippedOffset the same for a single flipped bit, if it is later
     * @param epochs the log's, or null while they are being rebuilt; then a batch is judged by its neighbours
     * @param followingEpochs those of the first batches after the segment
     */
    public record Request(
            long baseOffset,
            int size,
            long endOffset,
            long maxDamagedOffset,
            long maxFlippedOffset,
            @Nullable LeaderEpochCache epochs,
            int previousEpoch,
            List<Integer> followingEpochs) {}

    private final SegmentFile file;
    private final Request request;
    private final SegmentIndex index;
    private final List<DamagedRange> ranges = new ArrayList<>();
    private int lastEpoch;

    private DamageScan(SegmentFile file, Request request) {
        this.file = file;
        this.request = request;
        this.index = new SegmentIndex(request.baseOffset());
        this.lastEpoch = request.previousEpoch();
    }

    public static DamageScan of(SegmentFile file, Request request) throws IOException {
        var scan = new DamageScan(file, request);
        if (request.size() > 0) {
            try (SegmentFile.Use use = file.use()) {
                scan.walk(new DamageExtent(use.file(), request.size(), request.endOffset()));
            }
        }
        return scan;
    }

    /** Scans a segment of an open log, whose end and leader epochs are known. */
    public static DamageScan upTo(OffsetPosition end, Segment segment, Disk disk, LeaderEpochCache epochs)
            throws IOException {
        Path path = segment.file().path();
        int size = disk.exists(path) ? (int) Math.min(end.position(), disk.size(path)) : 0;
        DamageScan scan = of(
                segment.file(),
                new Request(segment.baseOffset(), size, end.offset(), end.offset(), 0, epochs, -1, List.of()));
        scan.extendTo(end);
        return scan;
    }

    /** The leader epochs of up to two batches that begin at a position, unchecked. */
    public static List<Integer> epochsFrom(DamageExtent extent, long position) throws IOException {
        var epochs = new ArrayList<Integer>();
        for (long next = position; epochs.size() < 2; ) {
            ByteBuffer head = extent.headAt(next);
            if (head == null || !RecordBatch.at(head, 0).isWholeWithin(Integer.MAX_VALUE)) {
                break;
            }
            epochs.add(RecordBatch.at(head, 0).leaderEpoch());
            next += RecordBatch.at(head, 0).sizeInBytes();
        }
        return epochs;
    }

    /** An index up to where the scan ended, without the batches that cannot be restored. */
    public SegmentIndex index() {
        return index;
    }

    public List<DamagedRange> ranges() {
        return ranges;
    }

    /** Counts all from the walk's end to this boundary as damaged. */
    public void extendTo(OffsetPosition end) {
        if (index.end().offset() < end.offset()) {
            LeaderEpochCache known = request.epochs();
            int epoch = known != null
                    ? known.epochAt(index.end().offset())
                    : Math.max(
                            lastEpoch,
                            request.followingEpochs().stream().findFirst().orElse(0));
            add(new DamagedRange(index.end(), end, epoch, null, DamagedRange.ANY_PRODUCER));
        }
    }

    private void walk(DamageExtent extent) throws IOException {
        while (!passIntactRun(extent)) {
            DamagedRange range = extent.from(index.end());
            if (range == null || !mayPass(range, extent)) {
                return;
            }
            add(range.inEpoch(epochOf(range.from(), range.to(), range.leaderEpoch(), extent)));
        }
    }

    private boolean mayPass(DamagedRange range, DamageExtent extent) throws IOException {
        long end = range.to().offset();
        return end <= request.maxDamagedOffset() || (end <= request.maxFlippedOffset() && extent.isFlippedBit(range));
    }

    /** Indexes batches up to the next damage. Returns whether it reached the end of the file. */
    private boolean passIntactRun(DamageExtent extent) throws IOException {
        try (var scanner = new BatchScanner(file, index.end(), request.size())) {
            while (scanner.hasNext()) {
                RecordBatch header = scanner.nextChecked();
                if (header.leaderEpoch()
                        != epochOf(index.end(), index.end().after(header), header.leaderEpoch(), extent)) {
                    return false;
                }
                index.add(header, LogSettings.UNCONFIGURED.indexIntervalBytes());
                lastEpoch = header.leaderEpoch();
            }
            return true;
        } catch (CorruptLogException e) {
            return false;
        }
    }

    private void add(DamagedRange range) {
        ranges.add(range);
        RecordBatch restored = range.restoredHeader();
        if (restored == null) {
            index.skip(range);
        } else {
            index.add(restored, LogSettings.UNCONFIGURED.indexIntervalBytes());
        }
        lastEpoch = range.leaderEpoch();
    }

    /**
     * The CRC does not cover the leader epoch. The claimed epoch is accepted if it fits between those of the
     * neighbouring batches.
     */
    private int epochOf(OffsetPosition from, OffsetPosition to, int claimed, DamageExtent extent) throws IOException {
        LeaderEpochCache known = request.epochs();
        if (known != null) {
            return known.epochAt(from.offset());
        }
        int lowest = Math.max(0, lastEpoch);
        if (claimed == lowest) {
            return claimed;
        }
        List<Integer> ahead = epochsFrom(extent, to.position());
        ahead.addAll(request.followingEpochs());
        boolean isNextSuspect = ahead.isEmpty()
                || ahead.get(0) < lowest
                || (ahead.size() > 1 && ahead.get(1) == claimed && ahead.get(0) < claimed);
        if (isNextSuspect) {
            return Math.max(lowest, claimed);
        }
        int highest = ahead.get(0);
        if (claimed >= lowest && claimed <= highest) {
            return claimed;
        }
        // In doubt take the later epoch: a follower then truncates, rather than pass off another epoch's batch.
        return Integer.bitCount(claimed ^ lowest) < Integer.bitCount(claimed ^ highest) && claimed != -1
                ? lowest
                : highest;
    }
}
