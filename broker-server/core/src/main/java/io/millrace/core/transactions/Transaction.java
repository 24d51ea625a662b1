package io.millrace.core.transactions;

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

    static Transaction initialised(String id, Producer producer, Producer previous, int timeoutMs, long nowMs) {
        return new Transaction(
                id, TransactionState.EMPTY, producer, previous, Producer.NONE, timeoutMs, -1, nowMs, Set.of());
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
