package io.millrace.storage;

/** What a batch's sequence numbers say about it. Offsets and timestamp are a duplicate's original's, else -1. */
public record SequenceVerdict(Kind kind, long baseOffset, long nextOffset, long timestamp) {
    static final SequenceVerdict ACCEPT = of(Kind.ACCEPT);

    public enum Kind {
        ACCEPT,
        /** Nothing is known of the producer, yet this is not its first batch. */
        UNKNOWN_PRODUCER,
        DUPLICATE,
        OUT_OF_ORDER,
        STALE_EPOCH
    }

    static SequenceVerdict of(Kind kind) {
        return new SequenceVerdict(kind, -1, -1, -1);
    }
}
