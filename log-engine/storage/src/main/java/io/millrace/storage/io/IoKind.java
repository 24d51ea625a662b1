package io.millrace.storage.io;

/** The kinds of blocking work in a log directory. Each has its own threads, so that none queues behind another. */
public enum IoKind {
    /** A log's ordered tasks: fsync, truncation, opening and deletion. */
    FLUSH,
    /** Reads of what is not in the page cache. */
    READ,
    /** Compaction, the scrub, repairs and moves between log directories. */
    BACKGROUND,
    /** Tests of whether the directory has failed or is slow. */
    PROBE
}
