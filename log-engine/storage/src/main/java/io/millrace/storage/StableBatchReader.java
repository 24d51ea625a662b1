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

/** Reads a segment below the last stable offset in order, checks each batch, and tells which batches are aborted. */
final class StableBatchReader implements AutoCloseable {
    private final Deque<AbortedTransaction> ahead;
    private final Set<Long> abortingProducers = new HashSet<>();
    private final BatchScanner scanner;
    private boolean isAborted;

    /** Reads the first of these segments. The later ones are searched for the markers of its open transactions. */
    StableBatchReader(List<Segment> segments) throws IOException {
        Segment segment = segments.get(0);
        ahead = new ArrayDeque<>(
                new AbortedTransactionSearch(segments, segment.baseOffset(), segment.endOffset()).run());
        scanner = segment.scanFrom(segment.baseOffset());
    }

    boolean hasNext() {
        return scanner.hasNext();
    }

    RecordBatch next() throws IOException {
        RecordBatch header = scanner.nextHeader();
        while (!ahead.isEmpty() && ahead.element().firstOffset() <= header.baseOffset()) {
            abortingProducers.add(ahead.remove().producerId());
        }
        if (header.isControl()) {
            abortingProducers.remove(header.producerId());
        }
        isAborted = header.isTransactional() && abortingProducers.contains(header.producerId());
        return scanner.wholeBatch();
    }

    /** Whether the batch that {@link #next} returned last is aborted. */
    boolean isAborted() {
        return isAborted;
    }

    @Override
    public void close() {
        scanner.close();
    }
}
