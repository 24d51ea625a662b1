package io.millrace.metadata.image;

import io.millrace.metadata.image.RemoteRecord.RemoteLogChanged;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** What the object store holds of one partition: segments without gaps or overlaps. Immutable. */
public final class RemoteLog {
    public static final RemoteLog EMPTY = new RemoteLog(0, 0, false, 0, TreePMap.empty(), 0);

    private final long version;
    private final long sequence;
    private final boolean isTiered;
    private final long startOffset;
    private final TreePMap<Long, RemoteSegment> byBaseOffset;
    private final long sizeBytes;
    private final long endOffset;
    private final long stableEndOffset;

    private RemoteLog(
            long version,
            long sequence,
            boolean isTiered,
            long startOffset,
            TreePMap<Long, RemoteSegment> byBaseOffset,
            long sizeBytes) {
        this.version = version;
        this.sequence = sequence;
        this.isTiered = isTiered;
        this.startOffset = startOffset;
        this.byBaseOffset = byBaseOffset;
        this.sizeBytes = sizeBytes;
        this.endOffset = byBaseOffset.isEmpty()
                ? startOffset
                : byBaseOffset.lastEntry().getValue().endOffset();
        long stableEnd = endOffset;
        for (RemoteSegment segment : byBaseOffset.descendingMap().values()) {
            if (!segment.isProvisional()) {
                break;
            }
            stableEnd = segment.baseOffset();
        }
        this.stableEndOffset = Math.max(startOffset, stableEnd);
    }

    /** Counts changes. A change names the version that it makes, so a late or repeated one is void. */
    public long version() {
        return version;
    }

    /** An upload is named with a higher sequence than this. Once this reaches it, that upload can no longer be added. */
    public long sequence() {
        return sequence;
    }

    /** Whether {@link #startOffset} is the partition's log start offset, and local copies of these segments may be gone. */
    public boolean isTiered() {
        return isTiered;
    }

    /** The first segment holds it, if there is one. */
    public long startOffset() {
        return startOffset;
    }

    public long endOffset() {
        return endOffset;
    }

    /** Where the provisional segments begin. While the log is tiered, it never falls. */
    public long stableEndOffset() {
        return stableEndOffset;
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    /** Oldest first. */
    public Collection<RemoteSegment> segments() {
        return byBaseOffset.values();
    }

    /** The segment that holds an offset, and all later ones. */
    public Collection<RemoteSegment> segmentsFrom(long offset) {
        RemoteSegment first = holding(offset);
        return byBaseOffset
                .tailMap(first == null ? offset : first.baseOffset(), true)
                .values();
    }

    public @Nullable RemoteSegment holding(long offset) {
        Map.Entry<Long, RemoteSegment> floor = byBaseOffset.floorEntry(offset);
        return floor != null && offset < floor.getValue().endOffset() ? floor.getValue() : null;
    }

    /** The change that puts a segment in the place of those that it overlaps, and of any provisional ones after it. */
    public RemoteLogChanged adding(PartitionId id, RemoteSegment segment) {
        long removedTo = segment.endOffset() >= stableEndOffset ? Long.MAX_VALUE : segment.endOffset();
        return new RemoteLogChanged(
                id,
                version + 1,
                Math.max(sequence, segment.sequence()),
                isTiered,
                startOffset,
                segment.baseOffset() <= startOffset ? 0 : segment.baseOffset(),
                removedTo,
                List.of(segment));
    }

    /** The change that drops the segments below an offset. Switching tiering on or off voids the uploads under way. */
    public RemoteLogChanged startingAt(PartitionId id, long offset, boolean tiered) {
        return new RemoteLogChanged(
                id, version + 1, tiered == isTiered ? sequence : sequence + 1, tiered, offset, 0, 0, List.of());
    }

    /** The change that drops the segments from an offset on, and voids the uploads under way. */
    public RemoteLogChanged truncatedTo(PartitionId id, long offset) {
        RemoteSegment cut = holding(offset);
        return new RemoteLogChanged(
                id,
                version + 1,
                sequence + 1,
                isTiered,
                isTiered ? startOffset : Math.min(startOffset, offset),
                cut == null ? offset : cut.baseOffset(),
                Long.MAX_VALUE,
                List.of());
    }

    /** Whether the change is the next one, leaves no gap or overlap, and takes no record from a log that stays tiered. */
    public boolean accepts(RemoteLogChanged change) {
        RemoteLog after = apply(change);
        boolean keepsRecords = !isTiered
                || !after.isTiered
                || (after.startOffset >= startOffset && after.stableEndOffset >= stableEndOffset);
        return change.version() == version + 1
                && change.sequence() >= sequence
                && keepsRecords
                && (after.byBaseOffset.isEmpty() || after.holding(after.startOffset) != null)
                && after.isContiguousAt(change.removedFrom())
                && change.added().stream()
                        .allMatch(segment -> segment.baseOffset() < segment.endOffset()
                                && (segment.sequence() > sequence || isAdoptable(segment.endOffset()))
                                && after.isContiguousAt(segment.baseOffset())
                                && after.isContiguousAt(segment.baseOffset() + 1));
    }

    /**
     * Whether an object with this end offset may be added whatever its sequence. It may be the only copy of records
     * whose upload a quorum has forgotten.
     */
    public boolean isAdoptable(long objectEndOffset) {
        return isTiered && objectEndOffset > stableEndOffset;
    }

    /** Whether an object that is none of the segments can still become one. */
    public boolean mayAdd(long objectSequence, long objectEndOffset) {
        return isAdoptable(objectEndOffset)
                || (objectSequence > sequence && !(isTiered && objectEndOffset <= startOffset));
    }

    /** The segments that this log has and a later version lacks. */
    public List<RemoteSegment> droppedBy(RemoteLogChanged change) {
        var dropped = new LinkedHashSet<>(byBaseOffset
                .subMap(change.removedFrom(), true, change.removedTo(), false)
                .values());
        segments().stream()
                .takeWhile(segment -> segment.endOffset() <= change.startOffset())
                .forEach(dropped::add);
        return List.copyOf(dropped);
    }

    /** Does not ask whether it {@link #accepts} the change. */
    public RemoteLog apply(RemoteLogChanged change) {
        TreePMap<Long, RemoteSegment> segments = byBaseOffset;
        long bytes = sizeBytes;
        for (RemoteSegment dropped : droppedBy(change)) {
            segments = segments.minus(dropped.baseOffset());
            bytes -= dropped.dataBytes();
        }
        for (RemoteSegment added : change.added()) {
            if (added.endOffset() > change.startOffset()) {
                segments = segments.plus(added.baseOffset(), added);
                bytes += added.dataBytes();
            }
        }
        return new RemoteLog(
                change.version(), change.sequence(), change.isTiered(), change.startOffset(), segments, bytes);
    }

    /** The change that builds this log from an empty one. */
    RemoteLogChanged toRecord(PartitionId id) {
        return new RemoteLogChanged(id, version, sequence, isTiered, startOffset, 0, 0, List.copyOf(segments()));
    }

    /** Whether the last segment that begins below an offset ends where the next one begins. */
    private boolean isContiguousAt(long offset) {
        Map.Entry<Long, RemoteSegment> before = byBaseOffset.lowerEntry(offset);
        Long nextBase = byBaseOffset.ceilingKey(offset);
        return before == null || nextBase == null || before.getValue().endOffset() == nextBase;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RemoteLog log
                && version == log.version
                && sequence == log.sequence
                && isTiered == log.isTiered
                && startOffset == log.startOffset
                && byBaseOffset.equals(log.byBaseOffset);
    }

    @Override
    public int hashCode() {
        return Objects.hash(version, startOffset, endOffset);
    }

    @Override
    public String toString() {
        return byBaseOffset.size() + " remote segment(s) from offset " + startOffset + " to " + endOffset;
    }
}
