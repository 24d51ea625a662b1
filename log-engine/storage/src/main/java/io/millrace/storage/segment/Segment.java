package io.millrace.storage.segment;

import static java.util.Objects.requireNonNull;

import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.storage.io.DiskFile;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.io.SideFile;
import io.millrace.storage.producer.TransactionIndex;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One file of batches, with its index. A segment is active while it is the log's last, and rolled after that. Once a
 * rolled segment is flushed, its index moves from the heap to a file.
 *
 * <p>Only the log's owner appends. Other threads may use the file and the index, up to a size noted beforehand.
 */
public final class Segment {
    private final LogResources resources;
    private final PartitionDirectory directory;
    private final long baseOffset;
    private final SegmentFile file;
    private long createdMs;

    private final AtomicInteger chargedEntries = new AtomicInteger();
    private OffsetPosition end;
    private long firstTimestamp;
    private long maxTimestamp;
    private long lastAppendMs;
    private long savedIndexEndOffset = -1;
    private volatile @Nullable SegmentIndex heapIndex;
    private volatile boolean isOutdated;
    private volatile @Nullable IOException loadFailure;

    /** The known damage, in ascending order. */
    private volatile List<DamagedRange> damage = List.of();

    /** An index that recovery built without the damaged batches. It stays in the heap, and is never saved. */
    private volatile @Nullable SegmentIndex partialIndex;

    /** The first batch has no timestamp, and was written before the last restart. */
    private boolean hasUnknownAge;

    public Segment(
            LogResources resources,
            PartitionDirectory directory,
            long baseOffset,
            SegmentFile file,
            SegmentIndex index) {
        this.resources = resources;
        this.directory = directory;
        this.baseOffset = baseOffset;
        this.file = file;
        this.createdMs = resources.clock().millis();
        this.lastAppendMs = createdMs;
        this.heapIndex = index;
        this.end = index.end();
        this.firstTimestamp = index.firstTimestamp();
        this.maxTimestamp = index.maxTimestamp();
        chargeEntries(index.transactions().size());
    }

    public static Segment create(LogResources resources, PartitionDirectory directory, long baseOffset)
            throws IOException {
        return create(resources, directory, baseOffset, directory.segment(baseOffset));
    }

    static Segment create(LogResources resources, PartitionDirectory directory, long baseOffset, Path path)
            throws IOException {
        resources.disk().write(path, new byte[0]);
        return new Segment(
                resources, directory, baseOffset, new SegmentFile(resources, path), new SegmentIndex(baseOffset));
    }

    public long baseOffset() {
        return baseOffset;
    }

    public OffsetPosition end() {
        return end;
    }

    public long endOffset() {
        return end.offset();
    }

    public int size() {
        return end.position();
    }

    public long maxTimestamp() {
        return maxTimestamp;
    }

    /** The first batch's timestamp. If it has none, when the segment was begun or, after a restart, last written. */
    public long oldestMs() {
        return firstTimestamp < 0 ? createdMs : firstTimestamp;
    }

    /** The largest timestamp. If there is none, when the segment was last written. */
    public long newestMs() {
        return maxTimestamp < 0 ? lastAppendMs : maxTimestamp;
    }

    /** For a segment found at the start: where timestamps are missing, the file's own time stands in, as in Kafka. */
    public void recoverAge() throws IOException {
        if (firstTimestamp < 0 && size() > 0) {
            hasUnknownAge = true;
            lastAppendMs = Math.min(lastAppendMs, resources.disk().lastModifiedMs(file.path()));
            createdMs = lastAppendMs;
        }
    }

    /** Rewriting records without timestamps must not make them younger. */
    void inheritAge(List<Segment> sources) throws IOException {
        if (firstTimestamp < 0 && size() > 0) {
            createdMs = sources.get(0).createdMs;
            lastAppendMs = sources.stream()
                    .mapToLong(source -> source.lastAppendMs)
                    .max()
                    .orElseThrow();
            resources.disk().setLastModifiedMs(file.path(), lastAppendMs);
        }
    }

    public List<DamagedRange> damage() {
        return damage;
    }

    public void noteDamage(List<DamagedRange> ranges) {
        damage = List.copyOf(ranges);
    }

    public void noteIndexPartial() {
        partialIndex = heapIndex;
    }

    public boolean isIndexPartial() {
        return partialIndex != null;
    }

    public @Nullable DamagedRange damageAt(long offset) {
        for (DamagedRange range : damage) {
            if (range.from().offset() <= offset && offset < range.to().offset()) {
                return range;
            }
        }
        return null;
    }

    /** This boundary or a later one, from which no known damage lies on the way to an offset. */
    public OffsetPosition pastDamage(OffsetPosition from, long offset) {
        OffsetPosition past = from;
        for (DamagedRange range : damage) {
            if (range.to().offset() > past.offset() && range.to().offset() <= offset) {
                past = range.to();
            }
        }
        return past;
    }

    public SegmentFile file() {
        return file;
    }

    /** Age goes by the batches' timestamps, as in Kafka, so a restart does not reset it. */
    public boolean hasRoomFor(RecordBatch batch, LogSettings settings, long nowMs) {
        long ageMs = firstTimestamp < 0 ? nowMs - createdMs : batch.maxTimestamp() - firstTimestamp;
        return endOffset() == baseOffset
                || (!hasUnknownAge
                        && batch.sizeInBytes() <= settings.segmentBytes() - size()
                        && ageMs <= settings.segmentMs() - jitterMs(settings)
                        && hasRoomForEntries());
    }

    /** Seeded by the file's name, so that it differs between partitions and is the same after a restart. */
    private long jitterMs(LogSettings settings) {
        long boundMs = Math.min(settings.segmentJitterMs(), settings.segmentMs());
        return boundMs == 0
                ? 0
                : new SplittableRandom(directory.segment(baseOffset).toString().hashCode()).nextLong(boundMs);
    }

    private boolean hasRoomForEntries() {
        int entries = chargedEntries.get();
        return entries < TransactionIndex.MAX_ENTRIES_WHEN_MEMORY_IS_LOW
                || (entries < TransactionIndex.MAX_ENTRIES
                        && resources.producerMemory().hasRoomForIndexEntries());
    }

    private void chargeEntries(int entries) {
        resources.producerMemory().chargeIndexEntries(entries - chargedEntries.getAndSet(entries));
    }

    /** Adds whole batches with one write, or none of them. */
    public void append(ByteBuffer batches, int indexIntervalBytes) throws IOException {
        SegmentIndex index = requireNonNull(heapIndex, "A rolled and flushed segment takes no appends");
        resources.freeSpaceGuard().reserve(batches.remaining());
        try (SegmentFile.Use use = file.use()) {
            checkNotShortened(use.file());
            if (use.file().size() > size()) {
                // The remains of a failed write, which could not be removed at the time.
                use.file().truncate(size());
            }
            use.file().append(batches);
        }
        for (RecordBatch batch : RecordBatches.in(batches)) {
            index.add(batch, indexIntervalBytes);
            if (batch.isTransactional()) {
                chargeEntries(index.transactions().size());
            }
        }
        end = index.end();
        firstTimestamp = index.firstTimestamp();
        maxTimestamp = index.maxTimestamp();
        if (maxTimestamp < 0) {
            lastAppendMs = resources.clock().millis();
        }
    }

    public void checkNotShortened(DiskFile opened) throws CorruptLogException {
        if (opened.size() < size()) {
            throw new CorruptLogException(file.path(), opened.size(), "the file is shorter than it was");
        }
    }

    /** Why the last warm-up could not read the file. Touching those pages through a mapping would crash the JVM. */
    public @Nullable IOException loadFailure() {
        return loadFailure;
    }

    public void noteLoad(@Nullable IOException failure) {
        loadFailure = failure;
    }

    /** Cuts the file to the batches that this segment holds. */
    public void trim() throws IOException {
        try (SegmentFile.Use use = file.use()) {
            use.file().truncate(size());
        }
    }

    /** The index, or null if it would have to be read from disk. */
    public @Nullable SegmentIndex indexInMemory() {
        SegmentIndex index = partialIndex != null ? partialIndex : heapIndex;
        return index != null ? index : resources.indexes().get(this);
    }

    public SegmentIndex index() throws IOException {
        SegmentIndex index = indexInMemory();
        if (index == null) {
            index = SegmentIndex.read(directory, baseOffset);
            if (index == null || !index.end().equals(end)) {
                index = extend(new SegmentIndex(baseOffset), endOffset());
            }
            resources.indexes().put(this, index);
        }
        return index;
    }

    /** The index that this segment would have without the batch holding an offset, and those after it. */
    SegmentIndex indexBefore(long offset) throws IOException {
        return extend(index().rewoundBefore(offset), offset);
    }

    /** Where the batch, or the known damage, that holds an offset begins. */
    OffsetPosition startOfBatchOrDamage(long offset) throws IOException {
        DamagedRange range = damageAt(offset);
        if (range != null) {
            return range.from();
        }
        OffsetPosition at = floor(offset);
        try (var scanner = new BatchScanner(file, at, size())) {
            for (RecordBatch header = scanner.nextChecked();
                    header.nextOffset() <= offset;
                    header = scanner.nextChecked()) {
                at = at.after(header);
            }
        }
        return at;
    }

    /** A scanner that starts at or shortly before the batch holding an offset. */
    public BatchScanner scanFrom(long offset) throws IOException {
        return new BatchScanner(file, floor(offset), size());
    }

    /** Like {@link #scanFrom}, but the scanner ends where known damage begins. */
    public BatchScanner scanIntactRun(long offset) throws IOException {
        int endPosition = damage.stream()
                .filter(range -> range.to().offset() > offset)
                .mapToInt(range -> range.from().position())
                .findFirst()
                .orElse(size());
        return new BatchScanner(file, floor(offset), endPosition);
    }

    /** Only for a flushed segment: recovery trusts what an index file says. */
    public void saveIndex() {
        SegmentIndex index = heapIndex;
        if (index != null
                && !isIndexPartial()
                && size() > 0
                && !isIndexSaved()
                && SideFile.INDEX.tryWrite(resources.disk(), directory.index(baseOffset), index.encode())) {
            noteIndexSaved();
        }
    }

    public boolean isIndexSaved() {
        return savedIndexEndOffset == endOffset();
    }

    public void noteIndexSaved() {
        savedIndexEndOffset = endOffset();
    }

    public void markFlushed() {
        saveIndex();
        heapIndex = null;
        chargeEntries(0);
    }

    public boolean isRolledAndFlushed() {
        return heapIndex == null;
    }

    /** Whether the log has dropped this segment, or put another in its place. */
    public boolean isOutdated() {
        return isOutdated;
    }

    void outdate() {
        isOutdated = true;
        chargeEntries(0);
        resources.indexes().remove(this);
    }

    public void retire() {
        outdate();
        file.retire();
    }

    /** A boundary at or shortly before the batch holding an offset. */
    public OffsetPosition floor(long offset) throws IOException {
        OffsetPosition start = pastDamage(new OffsetPosition(baseOffset, 0), offset);
        if (start.offset() >= offset || (!damage.isEmpty() && indexInMemory() == null)) {
            return start; // A damaged segment's index cannot be rebuilt.
        }
        return pastDamage(index().floor(offset, Long.MAX_VALUE), offset);
    }

    private SegmentIndex extend(SegmentIndex index, long limitOffset) throws IOException {
        try (var scanner = new BatchScanner(file, index.end(), size())) {
            while (scanner.hasNext()) {
                RecordBatch header = scanner.nextChecked();
                if (header.nextOffset() > limitOffset) {
                    break;
                }
                index.add(header, LogSettings.UNCONFIGURED.indexIntervalBytes());
            }
        }
        return index;
    }
}
