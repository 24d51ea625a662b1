package io.millrace.core.fetch;

import io.millrace.replication.ReadableReplica;

/** A consumer's {@code isolation.level}. */
public enum Isolation {
    /** Everything below the high watermark, aborted or not. */
    READ_UNCOMMITTED,
    /** Only what is below the last stable offset, with a list of the aborted transactions to skip. */
    READ_COMMITTED;

    long endOffset(ReadableReplica replica) {
        return this == READ_COMMITTED ? replica.lastStableOffset() : replica.highWatermark();
    }
}
