package io.millrace.storage;

import io.millrace.records.RecordBatch;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.segment.BatchScanner;
import io.millrace.storage.segment.LeaderEpochCache;
import io.millrace.storage.segment.OffsetPosition;
import io.millrace.storage.segment.Segment;
import java.io.IOException;

/** Checks a stretch of one segment. A log's owner prepares it, and another thread runs it. */
public final class ScrubStep implements IoTask {
    private final Segment segment;
    private final OffsetPosition end;
    private final LeaderEpochCache epochs;
    private final int maxBytes;
    private long nextOffset;
    private long checkedBytes;

    ScrubStep(Segment segment, LeaderEpochCache epochs, long offset, int maxBytes) {
        this.segment = segment;
        this.end = segment.end();
        this.epochs = epochs;
        this.nextOffset = offset;
        this.maxBytes = maxBytes;
    }

    /** Throws {@code CorruptLogException} on damage. The next step then begins after this segment. */
    @Override
    public void run() throws IOException {
        try (var scanner = new BatchScanner(segment.file(), segment.floor(nextOffset), end.position())) {
            while (nextOffset < end.offset() && checkedBytes < maxBytes) {
                RecordBatch header = scanner.nextChecked();
                scanner.checkEpochIs(epochs.epochAt(header.baseOffset()));
                if (header.nextOffset() > nextOffset) {
                    nextOffset = header.nextOffset();
                    checkedBytes += header.sizeInBytes();
                }
            }
        } catch (IOException e) {
            // A segment that has been replaced is not at fault, and the next step reads its successor.
            if (!segment.isOutdated()) {
                nextOffset = end.offset();
                throw e;
            }
        }
    }

    public long nextOffset() {
        return nextOffset;
    }

    public long checkedBytes() {
        return checkedBytes;
    }
}
