package io.millrace.storage;

import io.millrace.records.RecordBatch;
import io.millrace.storage.io.DiskFile;
import io.millrace.storage.io.DiskFiles;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.segment.CorruptLogException;
import io.millrace.storage.segment.DamageExtent;
import io.millrace.storage.segment.DamageScan;
import io.millrace.storage.segment.DamagedRange;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.OffsetPosition;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.SegmentCheck;
import io.millrace.storage.segment.SegmentFile;
import io.millrace.storage.segment.SegmentIndex;
import io.millrace.storage.segment.Segments;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Recovers one partition's directory to a run of consecutive offsets. Bad bytes beyond the flush point are a write that
 * a crash cut short, and are trimmed. They count as damage if they lie below the flush point, anywhere in a sole copy,
 * or are one flipped bit in a committed batch. Damage is reported, and stays in place for {@link LogDamage} to repair.
 * If the log's tail is lost, {@link LogFlags#usedOffset} records how far the log had reached.
 */
public final class LogRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(LogRecovery.class);

    private final LogResources resources;
    private final PartitionDirectory directory;
    private final long flushPoint;
    private final LossReport lossReport;
    private final long startOffset;
    private final Segments segments = new Segments();
    private final long highWatermark;
    private final LogFlags flags;
    private final List<String> damageReports = new ArrayList<>();

    private @Nullable String defect;
    private long knownFlushedOffset;
    private int lastEpoch = -1;

    /** Called before any file is changed, so that a second crash cannot hide the loss. */
    public interface LossReport {
        void dataLost(String what) throws IOException;

        /**
         * The checkpointed flush point lags behind the fsyncs, so a tail that looks torn may once have been flushed.
         */
        void tailTrimmed() throws IOException;
    }

    private LogRecovery(
            LogResources resources,
            PartitionDirectory directory,
            LogDirCheckpoint.@Nullable Entry recorded,
            long startOffset,
            LossReport lossReport)
            throws IOException {
        this.flags = LogFlags.read(directory);
        this.highWatermark = recorded == null ? 0 : recorded.highWatermark();
        this.startOffset = startOffset;
        this.resources = resources;
        this.directory = directory;
        this.flushPoint = recorded == null ? 0 : recorded.flushPoint();
        this.lossReport = lossReport;
        this.knownFlushedOffset = flushPoint;
    }

    public static LogContents recover(
            LogResources resources,
            PartitionDirectory directory,
            LogDirCheckpoint.@Nullable Entry recorded,
            LossReport lossReport)
            throws IOException {
        long flushPoint = recorded == null ? 0 : recorded.flushPoint();
        long start = findStart(directory, recorded);
        try {
            return new LogRecovery(resources, directory, recorded, start, lossReport).run(flushPoint);
        } catch (CorruptLogException e) {
            LOG.warn("Checking every segment, since a flushed one is damaged: {}", e.getMessage());
            return new LogRecovery(resources, directory, recorded, start, lossReport).run(-1);
        }
    }

    /**
     * The log start offset, from the start file or the checkpoint. Without both, the first segment's base offset is not
     * trusted, since a power loss may have removed the earlier segments of a new log. It is used if a snapshot at that
     * offset confirms it, or if the log has no topic id file, and so nothing better is known.
     */
    private static long findStart(PartitionDirectory directory, LogDirCheckpoint.@Nullable Entry recorded)
            throws IOException {
        long start = Math.max(directory.readStart(), recorded == null ? -1 : recorded.startOffset());
        if (start >= 0) {
            return start;
        }
        long first = directory.segmentOffsets().stream().findFirst().orElse(0L);
        return directory.disk().exists(directory.snapshot(first))
                        || !directory.disk().exists(directory.topicIdFile())
                ? first
                : 0;
    }

    private LogContents run(long trustedEndOffset) throws IOException {
        try {
            directory.disk().delete(directory.replacement());
            directory.disk().delete(directory.compactionDraft());
            directory.disk().delete(directory.repairDraft());
            List<Long> unusable = load(finishDeletion(), trustedEndOffset);
            for (String report : damageReports) {
                lossReport.dataLost(report);
            }
            long usedOffset = Math.max(highWatermark, knownFlushedOffset);
            if (usedOffset > Math.max(endOffset(), flags.usedOffset())) {
                flags.setUsedOffset(usedOffset);
            }
            if (endOffset() < knownFlushedOffset) {
                setAside(unusable);
            } else if (defect != null) {
                trimTornTail(unusable);
            } else if (directory.removeSideFiles(endOffset(), endOffset())) {
                directory.sync();
            }
            return contents();
        } catch (IOException | RuntimeException e) {
            segments.all().forEach(Segment::retire);
            throw e;
        }
    }

    private LogContents contents() throws IOException {
        if (segments.isEmpty() && startOffset > 0) {
            segments.add(Segment.create(resources, directory, startOffset));
        }
        long end = endOffset();
        long start = Math.min(startOffset, end);
        if (start != Math.max(0, directory.readStart())) {
            directory.writeStart(start);
        }
        LogState state = LogState.rebuild(resources, directory, segments, end);
        return new LogContents(
                segments, state, start, Math.min(flushPoint, end), CompactionHistory.recover(directory, end), flags);
    }

    private long endOffset() {
        return segments.isEmpty() ? startOffset : segments.endOffset();
    }

    /** Removes the segments that lie wholly below the log start offset, and returns the base offsets of the others. */
    private List<Long> finishDeletion() throws IOException {
        List<String> names = directory.disk().list(directory.path());
        resources.delayedDeletions().deleteLeftovers(directory.path(), names);
        List<Long> all = PartitionDirectory.offsetsAmong(names, PartitionDirectory.SEGMENT);
        int below = (int) all.stream().filter(base -> base <= startOffset).count() - 1;
        if (below <= 0) {
            return all;
        }
        directory.removeBelow(all.get(below));
        return all.subList(below, all.size());
    }

    /** Takes segments while each continues the one before. Returns the base offsets of the rest, newest first. */
    private List<Long> load(List<Long> found, long trustedEndOffset) throws IOException {
        var baseOffsets = new ArrayList<>(found);
        if (!found.isEmpty() && found.get(0) > startOffset && found.get(0) <= maxDamagedOffset(-1)) {
            // The first segment is missing. An empty one stands for it, as damaged throughout.
            directory.disk().write(directory.segment(startOffset), new byte[0]);
            baseOffsets.add(0, startOffset);
        }
        long newest = newestWithData(baseOffsets);
        int taken = 0;
        for (; taken < baseOffsets.size() && baseOffsets.get(taken) <= endOffset(); taken++) {
            long base = baseOffsets.get(taken);
            if (base < segments.endOffset()) {
                // Compaction merged this segment into the one before, and crashed before deleting it.
                directory.removeSegment(base);
                directory.sync();
            } else {
                leaveActive();
                take(
                        new SegmentCheck.Request(base, trustedEndOffset, base == newest, lastEpoch),
                        baseOffsets.subList(taken + 1, baseOffsets.size()));
            }
        }
        var rest = new ArrayList<>(baseOffsets.subList(taken, baseOffsets.size()));
        if (defect == null && !rest.isEmpty()) {
            defect = directory.segment(rest.get(0)) + " does not start at offset " + endOffset();
        }
        Collections.reverse(rest);
        return rest;
    }

    private long newestWithData(List<Long> baseOffsets) throws IOException {
        for (int at = baseOffsets.size() - 1; at >= 0; at--) {
            if (directory.disk().size(directory.segment(baseOffsets.get(at))) > 0) {
                return baseOffsets.get(at);
            }
        }
        return -1;
    }

    private void take(SegmentCheck.Request request, List<Long> later) throws IOException {
        var file = new SegmentFile(resources, directory.segment(request.baseOffset()));
        SegmentCheck check = SegmentCheck.of(directory, file, request);
        defect = check.defect();
        // An index is saved only after a flush, so it proves the flush where the checkpoint lags or is missing.
        long savedEndOffset = defect == null ? -1 : check.savedEndOffset();
        knownFlushedOffset = Math.max(flushPoint, savedEndOffset);
        DamageScan scan = seemsDamaged(check, later) ? scan(file, request, later, savedEndOffset) : null;
        scan = scan == null || scan.ranges().isEmpty() ? null : scan;
        SegmentIndex index = scan == null ? check.index() : scan.index();
        var segment = new Segment(resources, directory, request.baseOffset(), file, index);
        segments.add(segment);
        if (scan != null) {
            noteDamage(segment, scan.ranges());
        } else if (check.isIndexSaved()) {
            segment.noteIndexSaved();
        }
        segment.recoverAge();
        lastEpoch = Math.max(lastEpoch, index.lastEpoch());
    }

    /**
     * Damage that ends by this offset keeps its place in the log. Beyond it, other replicas have what was acknowledged.
     */
    private long maxDamagedOffset(long savedEndOffset) {
        return flags.isSoleCopy() ? Long.MAX_VALUE : Math.max(flushPoint, savedEndOffset);
    }

    private boolean seemsDamaged(SegmentCheck check, List<Long> later) throws IOException {
        long endOffset = check.index().end().offset();
        if (endOffset >= Math.max(highWatermark, maxDamagedOffset(check.savedEndOffset()))) {
            return false;
        }
        long next = nextBaseOffset(later, endOffset);
        if (next != endOffset) {
            return check.defect() != null || next != Long.MAX_VALUE;
        }
        return !check.isIndexSaved()
                && firstEpochs(next).stream()
                        .limit(1)
                        .anyMatch(epoch -> epoch < check.index().lastEpoch());
    }

    private DamageScan scan(SegmentFile file, SegmentCheck.Request request, List<Long> later, long savedEndOffset)
            throws IOException {
        int size = sizeOf(file.path());
        long next = later.isEmpty() ? Long.MAX_VALUE : later.get(0);
        long maxDamagedOffset = maxDamagedOffset(savedEndOffset);
        DamageScan scan = DamageScan.of(
                file,
                new DamageScan.Request(
                        request.baseOffset(),
                        size,
                        next,
                        maxDamagedOffset,
                        highWatermark,
                        null,
                        lastEpoch,
                        firstEpochs(next)));
        next = nextBaseOffset(later, scan.index().end().offset());
        if (next != Long.MAX_VALUE && next <= maxDamagedOffset) {
            scan.extendTo(new OffsetPosition(next, size));
        }
        return scan;
    }

    private void noteDamage(Segment segment, List<DamagedRange> ranges) throws IOException {
        segment.noteDamage(ranges);
        segment.noteIndexPartial();
        Path path = segment.file().path();
        damageReports.add(path + " at position " + ranges.get(0).from().position() + " is damaged, in " + ranges.size()
                + " place(s) between offsets " + ranges.get(0).from().offset() + " and "
                + (ranges.get(ranges.size() - 1).to().offset() - 1) + ", and awaits its repair");
        defect = segment.size() == sizeOf(path)
                ? null
                : path + " at position " + segment.size() + ": there is no whole batch for offset "
                        + segment.endOffset();
    }

    /** Long.MAX_VALUE if no segment begins at or after this offset. */
    private static long nextBaseOffset(List<Long> later, long offset) {
        for (long base : later) {
            if (base >= offset) {
                return base;
            }
        }
        return Long.MAX_VALUE;
    }

    private List<Integer> firstEpochs(long baseOffset) throws IOException {
        if (baseOffset == Long.MAX_VALUE) {
            return List.of();
        }
        Path path = directory.segment(baseOffset);
        try (DiskFile file = directory.disk().open(path)) {
            var extent = new DamageExtent(file, sizeOf(path), Long.MAX_VALUE);
            ByteBuffer head = extent.headAt(0);
            return head != null && RecordBatch.at(head, 0).baseOffset() == baseOffset
                    ? DamageScan.epochsFrom(extent, 0)
                    : List.of();
        }
    }

    private int sizeOf(Path file) throws IOException {
        return (int) Math.min(directory.disk().size(file), Integer.MAX_VALUE);
    }

    /** The next segment continues this one, so bytes after its last batch are only space that was reserved. */
    private void leaveActive() throws IOException {
        if (segments.isEmpty()) {
            return;
        }
        if (defect != null) {
            trimActive();
        }
        if (segments.endOffset() <= flushPoint) {
            segments.active().markFlushed();
        }
    }

    private void trimTornTail(List<Long> unusable) throws IOException {
        LOG.info("Trimming an unfinished write: {}", defect);
        lossReport.tailTrimmed();
        removeStaleSideFiles();
        for (long base : unusable) {
            directory.disk().delete(directory.segment(base));
        }
        directory.sync();
        trimActive();
    }

    private void setAside(List<Long> unusable) throws IOException {
        lossReport.dataLost(directory.path() + " was flushed up to offset " + knownFlushedOffset
                + " but is intact only up to " + endOffset() + ": " + describeLoss()
                + ". What remains beyond that is kept in .damaged files");
        removeStaleSideFiles();
        for (long base : unusable) {
            directory.disk().move(directory.segment(base), directory.damaged(base));
        }
        if (!segments.isEmpty()) {
            setAsideTail(segments.active());
        }
        directory.sync();
        trimActive();
    }

    private String describeLoss() {
        if (defect != null) {
            return defect;
        }
        return segments.isEmpty()
                ? directory.segment(startOffset) + " is missing"
                : segments.active().file().path() + " ends at position "
                        + segments.active().size() + " and no segment follows it";
    }

    private void setAsideTail(Segment segment) throws IOException {
        Path path = segment.file().path();
        long size = directory.disk().size(path);
        if (size == segment.size()) {
            return;
        }
        Path target = directory.damaged(segment.baseOffset());
        try (SegmentFile.Use use = segment.file().use()) {
            DiskFiles.copy(directory.disk(), use.file(), segment.size(), size, target);
        } catch (IOException e) {
            LOG.error("The end of {} is dropped without a copy: {}", path, e.toString());
        }
    }

    private void removeStaleSideFiles() throws IOException {
        if (segments.isEmpty()) {
            directory.removeSideFiles(0, startOffset);
            return;
        }
        Segment active = segments.active();
        directory.removeSideFiles(active.isIndexSaved() ? active.endOffset() : active.baseOffset(), active.endOffset());
    }

    private void trimActive() throws IOException {
        if (!segments.isEmpty()) {
            segments.active().trim();
            segments.active().file().sync();
        }
    }
}
