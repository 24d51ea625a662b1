package io.millrace.storage.read;

import io.millrace.records.InvalidBatchException;
import io.millrace.records.RecordBatch;
import io.millrace.storage.segment.BatchScanner;
import io.millrace.storage.segment.LogChangedException;
import io.millrace.storage.segment.OffsetPosition;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.SegmentIndex;
import io.millrace.storage.segment.Segments;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A search for the first record at or after a time, prepared by a log's owner and run on another thread. */
public final class TimeSearch {
    /** Asks for the first record with the largest timestamp. */
    public static final long LARGEST = Long.MIN_VALUE;

    /** A segment as it was when the search was prepared. */
    private record Part(Segment segment, int size, long maxTimestamp) {}

    private final TimeQuery query;
    private final List<Part> parts;

    public TimeSearch(Segments segments, TimeQuery query) {
        this.query = query;
        this.parts = segments.viewFrom(query.startOffset()).stream()
                .filter(each -> each.size() > 0 && each.maxTimestamp() >= query.timestamp())
                .map(each -> new Part(each, each.size(), each.maxTimestamp()))
                .toList();
    }

    public TimeQuery query() {
        return query;
    }

    /**
     * Returns null if there is no such record between the log's start and the limit.
     *
     * @throws LogChangedException if a segment was truncated, compacted or deleted while it was searched
     */
    public @Nullable TimedOffset run() throws IOException {
        TimedOffset found = query.timestamp() == LARGEST ? findLargest() : find(query.timestamp());
        return found != null && found.offset() < query.limitOffset() ? found : null;
    }

    private @Nullable TimedOffset findLargest() throws IOException {
        TimedOffset found = find(parts.stream().mapToLong(Part::maxTimestamp).reduce(0, Math::max));
        if (found != null) {
            return found;
        }
        // The record with the indexed max timestamp has been deleted or compacted away.
        long largest = 0;
        for (int at = parts.size() - 1; at >= 0; at--) {
            Part part = parts.get(at);
            if (part.maxTimestamp() > largest) {
                largest = Math.max(largest, search(part, () -> largestIn(part)));
            }
        }
        return find(largest);
    }

    private @Nullable TimedOffset find(long time) throws IOException {
        for (Part part : parts) {
            Optional<TimedOffset> found = part.maxTimestamp() < time
                    ? Optional.empty()
                    : search(part, () -> Optional.ofNullable(findIn(part, time)));
            if (found.isPresent()) {
                return found.get();
            }
        }
        return null;
    }

    private interface Search<T> {
        T run() throws IOException;
    }

    /** Throws {@link LogChangedException}, whatever the search gave, if the segment has left the log meanwhile. */
    private static <T> T search(Part part, Search<T> search) throws IOException {
        Segment segment = part.segment();
        try {
            T found = search.run();
            if (!segment.isOutdated()) {
                return found;
            }
        } catch (IOException | InvalidBatchException e) {
            if (!segment.isOutdated()) {
                throw new IOException("Cannot search " + segment.file().path() + ": " + e.getMessage(), e);
            }
        }
        throw new LogChangedException(segment.file().path());
    }

    private @Nullable TimedOffset findIn(Part part, long time) throws IOException {
        try (BatchScanner scanner = scan(part, time)) {
            while (scanner.hasNext()) {
                RecordBatch header = scanner.nextHeader();
                TimedOffset found = query.hasLiveRecords(header) && header.maxTimestamp() >= time
                        ? query.firstMatchIn(scanner.wholeBatch(), time)
                        : null;
                if (found != null) {
                    return found;
                }
            }
        }
        return null;
    }

    private long largestIn(Part part) throws IOException {
        long largest = RecordBatch.NO_TIMESTAMP;
        try (BatchScanner scanner = scan(part, RecordBatch.NO_TIMESTAMP)) {
            while (scanner.hasNext()) {
                RecordBatch header = scanner.nextHeader();
                if (query.hasLiveRecords(header)) {
                    largest = Math.max(
                            largest,
                            header.baseOffset() >= query.startOffset()
                                    ? header.maxTimestamp()
                                    : query.largestIn(scanner.wholeBatch()));
                }
            }
        }
        return largest;
    }

    private BatchScanner scan(Part part, long time) throws IOException {
        SegmentIndex index = part.segment().index();
        OffsetPosition byTime = index.floorByTime(time);
        OffsetPosition byOffset = index.floor(query.startOffset(), Long.MAX_VALUE);
        return new BatchScanner(
                part.segment().file(), byTime.offset() > byOffset.offset() ? byTime : byOffset, part.size());
    }
}
