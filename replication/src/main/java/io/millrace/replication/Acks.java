package io.millrace.replication;

/** What a write waits for. */
public enum Acks {
    NONE,
    /** The leader's log, and its fsync where the topic asks for one. */
    LEADER,
    /** The high watermark. */
    ALL
}
