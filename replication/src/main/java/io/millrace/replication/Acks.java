package io.millrace.replication;

/** What a write waits for before it is acknowledged: Kafka's {@code acks} of 0, 1 and -1. */
public enum Acks {
    NONE,
    /** The leader's log, and its fsync where the topic asks for one. */
    LEADER,
    /** The high watermark. */
    ALL
}
