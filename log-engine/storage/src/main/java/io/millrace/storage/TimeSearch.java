package io.millrace.storage;

import io.millrace.records.InvalidBatchException;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A search for the first record at or after a time, prepared by a log's owner and run on another thread. */
public final class TimeSearch {
    private final long timestamp;
    private final long limitOffset;
    private final @Nullable Segment segment;
    private final int segmentSize;

    TimeSearch(Segments segments, long timestamp, long limitOffset) {
        this.timestamp = timestamp;
        this.limitOffset = limitOffset;
        this.segment = segments.all().stream()
                .filter(each -> each.size() > 0 && each.maxTimestamp() >= timestamp)
                .findFirst()
                .orElse(null);
        this.segmentSize = segment == null ? 0 : segment.size();
    }

    /**
     * Returns null if there is no such record below the limit.
     *
     * @throws LogChangedException if the segment that holds the answer was truncated or deleted meanwhile
     */
    public @Nullable TimedOffset run() throws IOException {
        if (segment == null) {
            return null;
        }
        TimedOffset found = null;
        try {
            found = search(segment);
        } catch (IOException | InvalidBatchException e) {
            if (!segment.isOutdated()) {
                throw new IOException("Cannot search " + segment.file().path() + ": " + e.getMessage(), e);
            }
        }
        if (segment.isOutdated()) {
            throw new LogChangedException(segment.file().path());
        }
        return found != null && found.offset() < limitOffset ? found : null;
    }

    private @Nullable TimedOffset search(Segment holder) throws IOException {
        try (var scanner = new BatchScanner(holder.file(), holder.index().floorByTime(timestamp), segmentSize)) {
            while (scanner.hasNext()) {
                if (scanner.nextHeader().maxTimestamp() >= timestamp) {
                    return firstMatchIn(scanner.wholeBatch());
                }
            }
        }
        return null;
    }

    private @Nullable TimedOffset firstMatchIn(RecordBatch batch) {
        try (RecordCursor cursor = batch.records()) {
            while (cursor.next()) {
                if (cursor.timestamp() >= timestamp) {
                    return new TimedOffset(cursor.offset(), cursor.timestamp(), batch.leaderEpoch());
                }
            }
        }
        return null;
    }
}
