package io.millrace.storage.producer;

/**
 * The result of checking a batch against its producer's state. For a duplicate, the offsets and timestamp are the
 * original's; otherwise they are -1.
 */
public record SequenceVerdict(Kind kind, long baseOffset, long nextOffset, long timestamp) {
    static final SequenceVerdict ACCEPT = of(Kind.ACCEPT);

    public enum Kind {
        ACCEPT,
        /** Nothing is known of the producer, yet this is not its first batch. */
        UNKNOWN_PRODUCER,
        /** The producer may have been evicted to save memory, and then the batch could be a retry. */
        MAY_BE_EVICTED,
        /** The batch could be a retry of a damaged batch that awaits its repair. */
        AWAITS_REPAIR,
        DUPLICATE,
        OUT_OF_ORDER,
        STALE_EPOCH,
        /** A marker from a coordinator that has been replaced. */
        STALE_COORDINATOR,
        /** The producer has an open transaction, and the batch is not part of it. */
        OUTSIDE_TRANSACTION,
        /** The batch would open a transaction, and the partition or the node has as many as it allows. */
        TOO_MANY_TRANSACTIONS
    }

    public static SequenceVerdict of(Kind kind) {
        return new SequenceVerdict(kind, -1, -1, -1);
    }
}
