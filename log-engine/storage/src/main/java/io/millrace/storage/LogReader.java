package io.millrace.storage;

import io.millrace.records.RecordBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Finds batches in a log's mappings for its owner, and tells when doing so would wait for the disk. */
final class LogReader {
    /** What was appended within both of these is taken to be in the page cache still. */
    private static final long FRESH_MS = 30_000;

    private static final long FRESH_BYTES = 64 << 20;
    private static final int WARM_UP_CHUNK_BYTES = 128 << 10;

    private final Segments segments;
    private final RecentBoundaries recent = new RecentBoundaries();
    private long freshOffset = Long.MAX_VALUE;
    private long freshSinceMs;
    private long freshBytes;

    LogReader(Segments segments) {
        this.segments = segments;
    }

    void noteAppend(long baseOffset, int bytes, long nowMs) {
        if (!isFresh(baseOffset, nowMs) || freshBytes > FRESH_BYTES) {
            freshOffset = baseOffset;
            freshSinceMs = nowMs;
            freshBytes = 0;
        }
        freshBytes += bytes;
    }

    /** Batches are no longer where they were. */
    void noteRewrite() {
        recent.clear();
        freshOffset = Long.MAX_VALUE;
    }

    Lease read(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch) throws IOException {
        Segment segment = segments.holding(offset);
        try (SegmentFile.Use use = segment.file().use()) {
            segment.checkNotShortened(use.file());
            Mapping mapping = use.file().map();
            try {
                Boundary from = lastBoundary(segment, mapping, offset, Long.MAX_VALUE);
                Boundary to =
                        lastBoundary(segment, mapping, limitOffset, (long) from.position() + Math.max(0, maxBytes));
                if (to.equals(from) && atLeastOneBatch) {
                    to = from.after(batchAt(segment, mapping, from));
                }
                return to.equals(from) || to.offset() > limitOffset ? Lease.EMPTY : lease(segment, mapping, from, to);
            } finally {
                mapping.release();
            }
        }
    }

    @Nullable
    IoTask warmUp(long offset, int maxBytes, long nowMs) {
        if (isFresh(offset, nowMs)) {
            return null;
        }
        Segment segment = segments.holding(offset);
        int size = segment.size();
        return isResident(segment, offset, maxBytes) ? null : () -> load(segment, size, offset, maxBytes);
    }

    private boolean isFresh(long offset, long nowMs) {
        return offset >= freshOffset && nowMs - freshSinceMs <= FRESH_MS;
    }

    private Lease lease(Segment segment, Mapping mapping, Boundary from, Boundary to) {
        recent.remember(to);
        ByteBuffer bytes = mapping.bytes().slice(from.position(), to.position() - from.position());
        SegmentFile file = segment.file();
        mapping.retain();
        file.beginLease(to.position());
        return new Lease(bytes, to.offset(), () -> {
            mapping.release();
            file.endLease();
        });
    }

    /** The last boundary within both limits. */
    private Boundary lastBoundary(Segment segment, Mapping mapping, long maxOffset, long maxPosition)
            throws IOException {
        long lastOffset = Math.min(maxOffset, segment.endOffset());
        Boundary at = recent.floor(segment, maxOffset, maxPosition);
        if (at.offset() < lastOffset) {
            Boundary indexed = segment.index().floor(maxOffset, maxPosition);
            at = indexed.offset() > at.offset() ? indexed : at;
        }
        while (at.offset() < lastOffset) {
            Boundary next = at.after(batchAt(segment, mapping, at));
            if (!next.isWithin(maxOffset, maxPosition)) {
                break;
            }
            at = next;
        }
        return at;
    }

    private static RecordBatch batchAt(Segment segment, Mapping mapping, Boundary at) throws CorruptLogException {
        var batch = RecordBatch.at(mapping.bytes(), at.position());
        at.check(batch, segment.file().path(), segment.size());
        return batch;
    }

    private static boolean isResident(Segment segment, long offset, int maxBytes) {
        SegmentIndex index = segment.indexAtHand();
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

    private static void load(Segment segment, int size, long offset, int maxBytes) throws IOException {
        try (SegmentFile.Use use = segment.file().use()) {
            Span span = Span.ofRead(segment.index(), size, offset, maxBytes);
            ByteBuffer chunk = ByteBuffer.allocate(Math.min(WARM_UP_CHUNK_BYTES, span.to() - span.from()));
            for (int position = span.from(); position < span.to(); position += chunk.limit()) {
                use.file().read(position, chunk.clear().limit(Math.min(chunk.capacity(), span.to() - position)));
            }
        } catch (IOException e) {
            if (!segment.isOutdated()) {
                throw e;
            }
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
