package io.millrace.cli.operations;

/** One thing that is wrong, and what to do about it. */
record Finding(Kind kind, String problem, String remedy) {
    /** Causes come before what follows from them. */
    enum Kind {
        NO_QUORUM,
        NOT_READY,
        BROKER_DOWN,
        ADDRESS,
        VOTER,
        DISK,
        FILE_LIMIT,
        COORDINATOR_MEMORY,
        LOST_RECORDS,
        DAMAGE,
        SCRUB_OVERDUE,
        OFFLINE,
        UNDER_MIN_ISR,
        UNDER_REPLICATED,
        HELD_BACK,
        SINGLE_REPLICA,
        /** It is over, so it is told but does not count as a problem. */
        REPAIRED_DAMAGE
    }
}
