package io.millrace.storage;

import io.millrace.records.RecordBatch;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.segment.BatchScanner;
import io.millrace.storage.segment.DamagedRange;
import io.millrace.storage.segment.LeaderEpochCache;
import io.millrace.storage.segment.LogChangedException;
import io.millrace.storage.segment.Segment;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads intact batches for another replica's repair. A log's owner prepares it, and another thread runs it. */
public final class RepairRead implements IoTask {
    private static final int MAX_BYTES = 512 << 10;

    private final @Nullable Segment segment;
    private final LeaderEpochCache epochs;
    private final long offset;
    private final long limitOffset;
    private final List<RecordBatch> batches = new ArrayList<>();
    private long lackingUntil;

    RepairRead(@Nullable Segment segment, LeaderEpochCache epochs, long offset, long limitOffset) {
        this.segment = segment;
        this.epochs = epochs;
        this.offset = offset;
        this.limitOffset = limitOffset;
    }

    static RepairRead lackingUntil(long offset) {
        var read = new RepairRead(null, new LeaderEpochCache(), 0, 0);
        read.lackingUntil = offset;
        return read;
    }

    /** Throws {@code CorruptLogException} if it meets damage that is not known yet. */
    @Override
    public void run() throws IOException {
        if (segment == null) {
            return;
        }
        DamagedRange range = segment.damageAt(offset);
        if (range == null) {
            readIntact(segment);
        } else if (range.restoredHead() != null) {
            batches.add(range.restore(segment.file()));
        } else {
            lackingUntil = range.to().offset();
        }
        if (segment.isOutdated()) {
            throw new LogChangedException(segment.file().path());
        }
    }

    /** Empty if this log lacks the offset too. */
    public List<RecordBatch> batches() {
        return batches;
    }

    /** If there are no batches: the next offset that this log may have. */
    public long lackingUntil() {
        return lackingUntil;
    }

    private void readIntact(Segment source) throws IOException {
        try (BatchScanner scanner = source.scanIntactRun(offset)) {
            long next = offset;
            for (long bytes = 0; bytes < MAX_BYTES && next < limitOffset && (bytes == 0 || scanner.hasNext()); ) {
                RecordBatch header = scanner.nextChecked();
                scanner.checkEpochIs(epochs.epochAt(header.baseOffset()));
                if (header.nextOffset() > offset) {
                    next = header.nextOffset();
                    bytes += header.sizeInBytes();
                    batches.add(scanner.wholeBatch());
                }
            }
        }
    }
}
