package io.millrace.storage.segment;

import io.millrace.records.CompactedBatches;
import io.millrace.records.RecordBatch;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.producer.TransactionIndex;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A new segment that compaction or a repair writes, to replace a run of segments. It covers all their offsets: one
 * empty batch stands for each run of removed batches of one leader epoch.
 */
public final class SegmentDraft {
    private static final int BUFFER_BYTES = 256 << 10;
    /**
     * Under {@code compact,delete}, merging segments extends a record's life by at most a tenth of
     * {@code retention.ms}.
     */
    private static final int RETENTION_STEPS = 10;

    private final PartitionDirectory directory;
    private final LogSettings settings;
    private final Path path;
    private final Segment segment;
    private final List<Segment> sources = new ArrayList<>();
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
    private @Nullable RecordBatch gap;
    private boolean hasChangedBatch;

    public SegmentDraft(
            LogResources resources, PartitionDirectory directory, LogSettings settings, long baseOffset, Path path)
            throws IOException {
        this.path = path;
        this.directory = directory;
        this.settings = settings;
        this.segment = Segment.create(resources, directory, baseOffset, path);
    }

    public Segment segment() {
        return segment;
    }

    public boolean hasRoomFor(Segment source, CleanupPolicy policy) throws IOException {
        // Retention goes by a segment's newest record, so merging without end would keep old ones for ever.
        boolean blursAge = policy.deletes()
                && policy.retentionMs() >= 0
                && source.newestMs() - sources.get(0).newestMs() > policy.retentionMs() / RETENTION_STEPS;
        return !blursAge
                && (long) segment.size() + source.size() <= settings.segmentBytes()
                && segment.index().transactions().size()
                                + source.index().transactions().size()
                        <= TransactionIndex.MAX_ENTRIES;
    }

    /** Adds what is left of the next batch; {@code rest} is null if the whole batch is removed. */
    public void add(RecordBatch original, @Nullable RecordBatch rest) throws IOException {
        hasChangedBatch |= rest == null ? !original.isGap() : !rest.equals(original);
        if (rest == null) {
            extendGap(original);
        } else {
            endGap();
            write(rest);
        }
    }

    /** Call it after the last batch of each source segment. */
    public void endSource(Segment source) throws IOException {
        sources.add(source);
        drain();
    }

    public boolean differsFromSources() {
        return hasChangedBatch || sources.size() > 1;
    }

    public void seal() throws IOException {
        endGap();
        drain();
        segment.trim();
        segment.inheritAge(sources);
        segment.file().sync();
        segment.file().closeWhenIdle();
    }

    /**
     * The rename is the commit point. Before it, recovery finds the old segments. After it, recovery finds this
     * segment, and deletes those that it covers.
     */
    public void commit() throws IOException {
        directory.disk().delete(directory.index(segment.baseOffset()));

        directory.sync();
        segment.file().moveTo(directory.segment(segment.baseOffset()));
        directory.sync();
        if (sources.size() > 1) {
            for (Segment merged : sources.subList(1, sources.size())) {
                directory.removeSegment(merged.baseOffset());
            }
            directory.sync();
        }
        segment.markFlushed();
    }

    public void discard() throws IOException {
        segment.retire();
        directory.disk().delete(path);
    }

    private void extendGap(RecordBatch removed) throws IOException {
        if (gap != null
                && (gap.leaderEpoch() != removed.leaderEpoch()
                        || removed.lastOffset() - gap.baseOffset() >= Integer.MAX_VALUE)) {
            endGap();
        }
        RecordBatch first = gap == null ? removed : gap;
        gap = CompactedBatches.gap(
                first.baseOffset(),
                removed.nextOffset(),
                removed.leaderEpoch(),
                Math.max(first.maxTimestamp(), removed.maxTimestamp()));
    }

    private void endGap() throws IOException {
        if (gap != null) {
            write(gap);
            gap = null;
        }
    }

    /** Adds a batch as it is. */
    public void write(RecordBatch batch) throws IOException {
        if (batch.sizeInBytes() > buffer.remaining()) {
            drain();
        }
        if (batch.sizeInBytes() > buffer.remaining()) {
            segment.append(batch.bytes(), settings.indexIntervalBytes());
        } else {
            buffer.put(batch.bytes());
        }
    }

    /** Makes {@link #segment} show all that was written. */
    public void drain() throws IOException {
        if (buffer.position() > 0) {
            segment.append(buffer.flip(), settings.indexIntervalBytes());
            buffer.clear();
        }
    }
}
