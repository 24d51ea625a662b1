package io.millrace.storage.read;

import io.millrace.records.RecordBatch;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.Mapping;
import io.millrace.storage.segment.CorruptLogException;
import io.millrace.storage.segment.LeaderEpochCache;
import io.millrace.storage.segment.OffsetPosition;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.SegmentFile;
import io.millrace.storage.segment.SegmentIndex;
import io.millrace.storage.segment.Segments;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Finds batches in a log's mappings for its owner, and tells when doing so would wait for the disk. */
public final class LogReader {
    /** Batches appended within both of these limits are assumed to be still in the page cache. */
    private static final long FRESH_MS = 30_000;

    private static final long FRESH_BYTES = 64 << 20;
    private static final int WARM_UP_CHUNK_BYTES = 128 << 10;

    private final Segments segments;
    private final RecentReadPositions recent = new RecentReadPositions();
    private long freshOffset = Long.MAX_VALUE;
    private long freshSinceMs;
    private long freshBytes;
    private long appendedBytes;

    public LogReader(Segments segments) {
        this.segments = segments;
    }

    public void noteAppend(long baseOffset, int bytes, long nowMs) {
        if (!isFresh(baseOffset, nowMs) || freshBytes > FRESH_BYTES) {
            freshOffset = baseOffset;
            freshSinceMs = nowMs;
            freshBytes = 0;
        }
        freshBytes += bytes;
        appendedBytes += bytes;
    }

    public long appendedBytes() {
        return appendedBytes;
    }

    /** Looks only at what is in memory. */
    public int bytesFrom(long offset, int maxBytes) {
        Segment first = segments.holding(offset);
        OffsetPosition at = recent.floor(first, offset, Long.MAX_VALUE);
        SegmentIndex index = at.offset() < offset ? first.indexInMemory() : null;
        long bytes = -Math.max(
                at.position(),
                index == null ? 0 : index.floor(offset, Long.MAX_VALUE).position());
        for (Segment segment : segments.viewFrom(offset)) {
            bytes += segment.size();
            if (bytes >= maxBytes) {
                return maxBytes;
            }
        }
        return (int) bytes;
    }

    /** Forgets cached positions, since a truncation, compaction or repair has moved batches. */
    public void noteRewrite() {
        recent.clear();
        freshOffset = Long.MAX_VALUE;
    }

    /** Ends before a damaged batch, and throws if that is the first. */
    public Lease read(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch, LeaderEpochCache epochs)
            throws IOException {
        Segment segment = segments.holding(offset);
        IOException loadFailure = segment.loadFailure();
        if (loadFailure != null) {
            throw new IOException(
                    "Cannot read " + segment.file().path() + ": " + loadFailure.getMessage(), loadFailure);
        }
        try (SegmentFile.Use use = segment.file().use()) {
            segment.checkNotShortened(use.file());
            Mapping mapping = use.file().map();
            try {
                OffsetPosition from = boundaryAtOrBefore(segment, mapping, offset);
                int firstBytes =
                        atLeastOneBatch ? batchAt(segment, mapping, from).sizeInBytes() : 0;
                long maxPosition = (long) from.position() + Math.max(firstBytes, maxBytes);
                OffsetPosition to = endOfIntactRun(segment, mapping, from, limitOffset, maxPosition, epochs);
                return to.equals(from) ? Lease.EMPTY : lease(use, mapping, from, to);
            } finally {
                mapping.release();
            }
        }
    }

    public @Nullable IoTask warmUp(long offset, int maxBytes, long nowMs) {
        Segment segment = segments.holding(offset);
        int size = segment.size();
        boolean isWarm =
                segment.loadFailure() == null && (isFresh(offset, nowMs) || isResident(segment, offset, maxBytes));
        return isWarm ? null : () -> load(segment, size, offset, maxBytes);
    }

    public boolean isKnownBoundary(long offset) {
        return recent.floor(segments.holding(offset), offset, Long.MAX_VALUE).offset() == offset;
    }

    private boolean isFresh(long offset, long nowMs) {
        return offset >= freshOffset && nowMs - freshSinceMs <= FRESH_MS;
    }

    private Lease lease(SegmentFile.Use use, Mapping mapping, OffsetPosition from, OffsetPosition to) {
        recent.remember(from);
        recent.remember(to);
        ByteBuffer bytes = mapping.bytes().slice(from.position(), to.position() - from.position());
        mapping.retain();
        use.beginLease(to.position());
        return new Lease(bytes, use.file().startAt(from.position()), to.offset(), () -> {
            mapping.release();
            use.endLease();
        });
    }

    private OffsetPosition boundaryAtOrBefore(Segment segment, Mapping mapping, long offset) throws IOException {
        OffsetPosition at = recent.floor(segment, offset, Long.MAX_VALUE);
        if (at.offset() < offset) {
            OffsetPosition indexed = segment.index().floor(offset, Long.MAX_VALUE);
            at = segment.pastDamage(indexed.offset() > at.offset() ? indexed : at, offset);
        }
        while (at.offset() < offset) {
            OffsetPosition next = at.after(batchAt(segment, mapping, at));
            if (next.offset() > offset) {
                break;
            }
            at = next;
        }
        return at;
    }

    private static OffsetPosition endOfIntactRun(
            Segment segment,
            Mapping mapping,
            OffsetPosition from,
            long limitOffset,
            long maxPosition,
            LeaderEpochCache epochs)
            throws CorruptLogException {
        OffsetPosition at = from;
        try {
            while (at.offset() < Math.min(limitOffset, segment.endOffset())) {
                RecordBatch batch = batchAt(segment, mapping, at);
                OffsetPosition next = at.after(batch);
                if (next.position() > maxPosition) {
                    break;
                }
                // Check the CRC before trusting the batch's last offset.
                at.checkContents(batch, segment.file().path(), epochs.epochAt(at.offset()));
                if (next.offset() > limitOffset) {
                    break;
                }
                at = next;
            }
        } catch (CorruptLogException e) {
            if (at.equals(from)) {
                throw e;
            }
        }
        return at;
    }

    private static RecordBatch batchAt(Segment segment, Mapping mapping, OffsetPosition at) throws CorruptLogException {
        var batch = RecordBatch.at(mapping.bytes(), at.position());
        at.check(batch, segment.file().path(), segment.size());
        return batch;
    }

    private static boolean isResident(Segment segment, long offset, int maxBytes) {
        SegmentIndex index = segment.indexInMemory();
        if (index == null || !segment.file().isOpen()) {
            return false;
        }
        Span span = Span.ofRead(index, segment.size(), offset, maxBytes);
        try (SegmentFile.Use use = segment.file().use()) {
            Mapping mapping = use.file().map();
            try {
                return span.to() <= use.file().size() && mapping.isResident(span.from(), span.to() - span.from());
            } finally {
                mapping.release();
            }
        } catch (IOException e) {
            return false; // The read that follows meets the same fault, and reports it.
        }
    }

    /** A failure is left for the read to report. */
    private static void load(Segment segment, int size, long offset, int maxBytes) {
        try (SegmentFile.Use use = segment.file().use()) {
            Span span = Span.ofRead(segment.index(), size, offset, maxBytes);
            ByteBuffer chunk = ByteBuffer.allocate(Math.min(WARM_UP_CHUNK_BYTES, span.to() - span.from()));
            for (int position = span.from(); position < span.to(); position += chunk.limit()) {
                use.file().read(position, chunk.clear().limit(Math.min(chunk.capacity(), span.to() - position)));
            }
            segment.noteLoad(null);
        } catch (EOFException e) {
            segment.noteLoad(new CorruptLogException(segment.file().path(), size, "the file is shorter than it was"));
        } catch (IOException e) {
            segment.noteLoad(e);
        }
    }

    /** The positions that a read may touch. */
    private record Span(int from, int to) {
        static Span ofRead(SegmentIndex index, int segmentSize, long offset, int maxBytes) {
            long to = (long) index.positionBeyond(offset) + Math.max(0, maxBytes);
            return new Span(index.floor(offset, Long.MAX_VALUE).position(), (int) Math.min(to, segmentSize));
        }
    }
}
