package io.millrace.storage;

import io.millrace.records.RecordBatch;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.read.AbortedTransactionSearch;
import io.millrace.storage.segment.BatchScanner;
import io.millrace.storage.segment.Segment;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads a segment below the last stable offset in order, checks each batch, and tells which batches are aborted. */
final class StableBatchReader implements AutoCloseable {
    private final Deque<AbortedTransaction> ahead;
    private final Set<Long> abortingProducers = new HashSet<>();
    private final Segment segment;
    private @Nullable BatchScanner scanner;
    private long nextOffset;
    private boolean isAborted;

    /** Reads the first of these segments. The later ones are searched for the markers of its open transactions. */
    StableBatchReader(List<Segment> segments) throws IOException {
        segment = segments.get(0);
        nextOffset = segment.baseOffset();
        ahead = new ArrayDeque<>(
                new AbortedTransactionSearch(segments, segment.baseOffset(), segment.endOffset()).run());
    }

    boolean hasNext() throws IOException {
        return scanner().hasNext();
    }

    RecordBatch next() throws IOException {
        RecordBatch header = scanner().nextHeader();
        while (header.nextOffset() <= nextOffset) { // The index is sparse, so a reopened scanner starts early.
            header = scanner().nextHeader();
        }
        nextOffset = header.nextOffset();
        while (!ahead.isEmpty() && ahead.element().firstOffset() <= header.baseOffset()) {
            abortingProducers.add(ahead.remove().producerId());
        }
        if (header.isControl()) {
            abortingProducers.remove(header.producerId());
        }
        isAborted = header.isTransactional() && abortingProducers.contains(header.producerId());
        return scanner().wholeBatch();
    }

    /** Whether the batch that {@link #next} returned last is aborted. */
    boolean isAborted() {
        return isAborted;
    }

    /** Releases the file. If batches are left, the next read opens it again and continues with them. */
    @Override
    public void close() {
        if (scanner != null) {
            scanner.close();
            scanner = null;
        }
    }

    private BatchScanner scanner() throws IOException {
        if (scanner == null) {
            scanner = segment.scanFrom(nextOffset);
        }
        return scanner;
    }
}
