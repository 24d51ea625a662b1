package io.millrace.client.producer;

/** Whom a batch is from. Sequence numbers start at 0 in each. */
record ProducerIdAndEpoch(long id, short epoch) {
    /** Of a producer without idempotence. */
    static final ProducerIdAndEpoch NONE = new ProducerIdAndEpoch(-1, (short) -1);
}
