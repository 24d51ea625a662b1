package io.millrace.storage.producer;

/** What its producer's state says about a batch. Offsets and timestamp are a duplicate's original's, else -1. */
public record SequenceVerdict(Kind kind, long baseOffset, long nextOffset, long timestamp) {
    static final SequenceVerdict ACCEPT = of(Kind.ACCEPT);

    public enum Kind {
        ACCEPT,
        /** Nothing is known of the producer, yet this is not its first batch. */
        UNKNOWN_PRODUCER,
        /** Its producer may have been forgotten to save memory, and then it could be a retry. */
        MAY_BE_EVICTED,
        /** It could be a retry of a damaged batch that awaits its repair. */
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
