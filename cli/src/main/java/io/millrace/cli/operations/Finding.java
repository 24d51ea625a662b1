package io.millrace.cli.operations;

/** One problem that the doctor has found, and its remedy. */
record Finding(Kind kind, String problem, String remedy) {
    /** In the order of the report: causes before their effects. */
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
        /** Reported as a note, not as a problem. */
        REPAIRED_DAMAGE
    }
}
