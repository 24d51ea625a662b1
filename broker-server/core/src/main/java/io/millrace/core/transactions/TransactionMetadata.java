package io.millrace.core.transactions;

import io.millrace.common.Invariants;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.metadata.image.PartitionId;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * A transactional id, and its current or last transaction.
 *
 * @param previous the id and epoch before the last bump; a retry that carries them is answered with {@code producer}
 * @param markerProducer the id and epoch that the transaction's markers carry
 * @param startMs -1 before the first transaction
 */
public record TransactionMetadata(
        String id,
        TransactionState state,
        ProducerIdentity producer,
        ProducerIdentity previous,
        ProducerIdentity markerProducer,
        int timeoutMs,
        long startMs,
        long updateMs,
        Set<PartitionId> partitions) {

    private static final int HEAP_BYTES = 180;
    private static final int HEAP_BYTES_WHILE_OPEN = 500;
    private static final int HEAP_BYTES_PER_PARTITION = 150;

    static TransactionMetadata initialized(
            String id, ProducerIdentity producer, ProducerIdentity previous, int timeoutMs, long nowMs) {
        return new TransactionMetadata(
                id, TransactionState.EMPTY, producer, previous, ProducerIdentity.NONE, timeoutMs, -1, nowMs, Set.of());
    }

    /** Includes its map entry, and the timer or {@link MarkerSender} of an open transaction. */
    long heapBytes() {
        return HEAP_BYTES
                + CoordinatorMemory.sizeOf(id)
                + (partitions.isEmpty()
                        ? 0
                        : HEAP_BYTES_WHILE_OPEN + (long) HEAP_BYTES_PER_PARTITION * partitions.size());
    }

    /** Checks the invariants of a change to {@code next}. */
    void checkTransitionTo(TransactionMetadata next) {
        Invariants.check(
                state.canBecome(next.state),
                () -> "a transaction of " + producer + " goes from " + state + " to " + next.state);
        Invariants.check(
                producer.isExhausted()
                        || next.producer.equals(producer)
                        || next.producer.equals(producer.inNextEpoch()),
                () -> producer + " is followed by " + next.producer);
        Invariants.check(
                next.state.isIdle() || next.partitions.containsAll(partitions),
                () -> "a transaction of " + producer + " loses a partition before its markers are written");
    }

    TransactionMetadata withPartitions(Set<PartitionId> added, long nowMs) {
        var all = new LinkedHashSet<>(partitions);
        all.addAll(added);
        return new TransactionMetadata(
                id,
                TransactionState.ONGOING,
                producer,
                ProducerIdentity.NONE,
                ProducerIdentity.NONE,
                timeoutMs,
                state == TransactionState.ONGOING ? startMs : nowMs,
                nowMs,
                Collections.unmodifiableSet(all));
    }

    /**
     * If {@code next} differs from the current producer, the markers carry a bumped epoch, which fences that producer.
     */
    TransactionMetadata prepared(boolean commit, ProducerIdentity next, ProducerIdentity mayRetry, long nowMs) {
        return new TransactionMetadata(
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

    TransactionMetadata completed(long nowMs) {
        return new TransactionMetadata(
                id,
                state.hasDecided(true) ? TransactionState.COMPLETE_COMMIT : TransactionState.COMPLETE_ABORT,
                producer,
                previous,
                ProducerIdentity.NONE,
                timeoutMs,
                startMs,
                nowMs,
                Set.of());
    }
}
