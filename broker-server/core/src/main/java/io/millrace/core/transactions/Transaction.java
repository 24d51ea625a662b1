package io.millrace.core.transactions;

import io.millrace.core.coordinator.StateMemory;
import io.millrace.metadata.image.PartitionId;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * A transactional id, and its current or last transaction.
 *
 * @param previous who may not have heard of {@code producer} yet, and is told when it asks again
 * @param marked whom the markers name
 * @param startMs -1 before the first transaction
 */
public record Transaction(
        String id,
        TransactionState state,
        Producer producer,
        Producer previous,
        Producer marked,
        int timeoutMs,
        long startMs,
        long updateMs,
        Set<PartitionId> partitions) {

    private static final int HEAP_BYTES = 180;
    private static final int HEAP_BYTES_WHILE_OPEN = 500;
    private static final int HEAP_BYTES_PER_PARTITION = 150;

    static Transaction initialised(String id, Producer producer, Producer previous, int timeoutMs, long nowMs) {
        return new Transaction(
                id, TransactionState.EMPTY, producer, previous, Producer.NONE, timeoutMs, -1, nowMs, Set.of());
    }

    /** With its entry in a map, and the timer or markers of an open transaction. */
    long heapBytes() {
        return HEAP_BYTES
                + StateMemory.sizeOf(id)
                + (partitions.isEmpty()
                        ? 0
                        : HEAP_BYTES_WHILE_OPEN + (long) HEAP_BYTES_PER_PARTITION * partitions.size());
    }

    Transaction including(Set<PartitionId> added, long nowMs) {
        var all = new LinkedHashSet<>(partitions);
        all.addAll(added);
        return new Transaction(
                id,
                TransactionState.ONGOING,
                producer,
                Producer.NONE,
                Producer.NONE,
                timeoutMs,
                state == TransactionState.ONGOING ? startMs : nowMs,
                nowMs,
                Collections.unmodifiableSet(all));
    }

    /** If the producer changes, the markers fence the one that wrote the transaction. */
    Transaction prepared(boolean commit, Producer next, Producer mayRetry, long nowMs) {
        return new Transaction(
                id,
                commit ? TransactionState.PREPARE_COMMIT : TransactionState.PREPARE_ABORT,
                next,
                mayRetry,
                next.equals(producer) ? producer : producer.inNextEpoch(),
                timeoutMs,
                startMs,
                nowMs,
                partitions);
    }

    Transaction completed(long nowMs) {
        return new Transaction(
                id,
                state.hasDecided(true) ? TransactionState.COMPLETE_COMMIT : TransactionState.COMPLETE_ABORT,
                producer,
                previous,
                Producer.NONE,
                timeoutMs,
                startMs,
                nowMs,
                Set.of());
    }
}
