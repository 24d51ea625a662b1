package io.millrace.records;

import java.util.Comparator;
import java.util.HashSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;

/** Picks out the batches of aborted transactions in one read. It must be shown every batch, in order. */
public final class AbortedBatches {
    private record Start(long producerId, long offset) {}

    private final Queue<Start> ahead = new PriorityQueue<>(Comparator.comparingLong(Start::offset));
    private final Set<Long> abortedProducers = new HashSet<>();

    /** Takes in one of the aborted transactions that came with the read. */
    public void add(long producerId, long firstOffset) {
        ahead.add(new Start(producerId, firstOffset));
    }

    /** Whether the batch is for the application: neither aborted nor a transaction marker. */
    public boolean admits(RecordBatch batch) {
        while (!ahead.isEmpty() && ahead.element().offset() <= batch.lastOffset()) {
            abortedProducers.add(ahead.remove().producerId());
        }
        if (batch.isControl()) {
            abortedProducers.remove(batch.producerId());
            return false;
        }
        return !batch.isTransactional() || !abortedProducers.contains(batch.producerId());
    }
}
