package io.millrace.client.producer;

/** Whom a batch is from. Sequence numbers start at 0 in each. */
record ProducerEpoch(long id, short epoch) {
    /** Of a producer without idempotence. */
    static final ProducerEpoch NONE = new ProducerEpoch(-1, (short) -1);
}
