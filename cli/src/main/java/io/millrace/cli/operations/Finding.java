package io.millrace.cli.operations;

/** One thing that is wrong, and what to do about it. */
record Finding(Kind kind, String problem, String mend) {
    /** Causes come before what follows from them. */
    enum Kind {
        NO_QUORUM,
        NOT_READY,
        BROKER_DOWN,
        ADDRESS,
        VOTER,
        DISK,
        FILE_LIMIT,
        OFFLINE,
        UNDER_MIN_ISR,
        UNDER_REPLICATED,
        HELD_BACK,
        SINGLE_REPLICA
    }
}
