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

/** Reads a stable segment's batches, checked and in order, and knows which of them are aborted. */
final class StableBatchReader implements AutoCloseable {
    private final Deque<AbortedTransaction> ahead;
    private final Set<Long> abortingProducers = new HashSet<>();
    private final BatchScanner scanner;
    private boolean isAborted;

    /** Reads the first of these segments. The others hold the markers that it lacks. */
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

    /** About the batch that was returned last. */
    boolean isAborted() {
        return isAborted;
    }

    @Override
    public void close() {
        scanner.close();
    }
}
