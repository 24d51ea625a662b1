package io.millrace.storage.read;

import io.millrace.records.AbortedBatches;
import io.millrace.records.CompactedBatches;
import io.millrace.records.RecordBatch;
import io.millrace.storage.segment.BatchScanner;
import io.millrace.storage.segment.CorruptLogException;
import io.millrace.storage.segment.LeaderEpochCache;
import io.millrace.storage.segment.LogChangedException;
import io.millrace.storage.segment.OffsetPosition;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.SegmentFile;
import io.millrace.storage.segment.Segments;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;

/**
 * A log's committed batches between two offsets, prepared by the log's owner and read on another thread. Its methods
 * throw {@link LogChangedException} once one of its segments has left the log.
 */
public final class LogSpan {
    /** Reads bytes of the place that a batch comes from. The batches of one source lie back to back. */
    public interface BatchSource {
        void read(int position, ByteBuffer target) throws IOException;

        /** What to throw for bytes that turn out to be wrong, so that the log is repaired. */
        IOException damaged(int position, String problem);
    }

    public interface HeaderVisitor {
        /** The batch's CRC has not been checked. Whether it is aborted is known only below the last stable offset. */
        void visit(RecordBatch header, boolean isAborted, BatchSource source, int position);
    }

    /** A segment as it was when the span was prepared. */
    private record Part(Segment segment, int size, long endOffset) implements BatchSource {
        @Override
        public void read(int position, ByteBuffer target) throws IOException {
            try (SegmentFile.Use use = segment.file().use()) {
                use.file().read(position, target);
            } catch (EOFException e) {
                throw damaged(position, "the file is shorter than it was");
            }
            checkCurrent();
        }

        @Override
        public IOException damaged(int position, String problem) {
            Path file = segment.file().path();
            return segment.isOutdated()
                    ? new LogChangedException(file)
                    : new CorruptLogException(file, position, problem);
        }

        void checkCurrent() throws LogChangedException {
            if (segment.isOutdated()) {
                throw new LogChangedException(segment.file().path());
            }
        }
    }

    /** An empty batch that is in no file. */
    private record Gap(RecordBatch batch) implements BatchSource {
        @Override
        public void read(int position, ByteBuffer target) {
            target.put(batch.bytes());
        }

        @Override
        public IOException damaged(int position, String problem) {
            return new IOException(problem);
        }
    }

    private final List<Segment> segments;
    private final List<Part> parts;
    private final LeaderEpochCache epochs;
    private final long fromOffset;
    private final long toOffset;
    private final long newestMs;

    public LogSpan(Segments all, LeaderEpochCache epochs, long fromOffset, long toOffset) {
        this.segments = all.from(fromOffset);
        this.epochs = epochs;
        this.fromOffset = fromOffset;
        this.toOffset = toOffset;
        this.parts = segments.stream()
                .takeWhile(segment -> segment.baseOffset() < toOffset)
                .map(segment -> new Part(segment, segment.size(), segment.endOffset()))
                .toList();
        this.newestMs = parts.stream()
                .mapToLong(part -> part.segment().newestMs())
                .max()
                .orElseThrow();
    }

    /** Shows the empty batches that stand for offsets whose records are gone. */
    public static void visitGap(long from, long to, int leaderEpoch, long maxTimestamp, HeaderVisitor visitor) {
        for (long base = from; base < to; base += Integer.MAX_VALUE) {
            RecordBatch gap =
                    CompactedBatches.gap(base, Math.min(to, base + Integer.MAX_VALUE), leaderEpoch, maxTimestamp);
            visitor.visit(gap, false, new Gap(gap), 0);
        }
    }

    /** The time by which retention goes for the newest of its segments. */
    public long newestMs() {
        return newestMs;
    }

    /** Starts at the batch that holds the first offset. An empty batch that reaches beyond either end is cut to fit. */
    public void visitHeaders(HeaderVisitor visitor) throws IOException {
        for (int index = 0; index < parts.size(); index++) {
            try {
                visitPart(index, visitor);
            } finally {
                // A replaced file explains any other failure.
                parts.get(index).checkCurrent();
            }
        }
    }

    private void visitPart(int index, HeaderVisitor visitor) throws IOException {
        Part part = parts.get(index);
        long from = Math.max(fromOffset, part.segment().baseOffset());
        long to = Math.min(toOffset, part.endOffset());
        var aborted = new AbortedBatches();
        new AbortedTransactionSearch(segments.subList(index, segments.size()), from, to)
                .run()
                .forEach(each -> aborted.add(each.producerId(), each.firstOffset()));
        OffsetPosition at = part.segment().floor(from);
        try (var scanner = new BatchScanner(part.segment().file(), at, part.size())) {
            while (at.offset() < to) {
                RecordBatch header = scanner.nextHeader();
                scanner.checkEpochIs(epochs.epochAt(header.baseOffset()));
                if (header.nextOffset() > from) {
                    visitWithin(header, !aborted.admits(header) && !header.isControl(), part, at.position(), visitor);
                }
                at = at.after(header);
            }
        }
    }

    private void visitWithin(RecordBatch header, boolean isAborted, Part part, int position, HeaderVisitor visitor)
            throws IOException {
        if (header.isGap() && (header.baseOffset() < fromOffset || header.nextOffset() > toOffset)) {
            if (!header.isCrcValid()) {
                throw part.damaged(position, "the batch at offset " + header.baseOffset() + " fails its CRC");
            }
            visitGap(
                    Math.max(fromOffset, header.baseOffset()),
                    Math.min(toOffset, header.nextOffset()),
                    header.leaderEpoch(),
                    header.maxTimestamp(),
                    visitor);
        } else {
            visitor.visit(header, isAborted, part, position);
        }
    }
}
