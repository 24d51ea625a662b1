package io.millrace.client.producer;

/** The producer id and epoch of a batch. Sequence numbers start at 0 in each epoch. */
record ProducerIdAndEpoch(long id, short epoch) {
    /** Of a producer without idempotence. */
    static final ProducerIdAndEpoch NONE = new ProducerIdAndEpoch(-1, (short) -1);
}
