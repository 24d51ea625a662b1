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
        OBJECT_STORE,
        UPLOAD_LAG,
        OFFLINE,
        UNDER_MIN_ISR,
        UNDER_REPLICATED,
        BACKUP_OVERDUE,
        LINK,
        LINK_LAG,
        SHARE_PARTITION,
        HELD_BACK,
        SINGLE_REPLICA,
        REPAIRED_DAMAGE,
        UPGRADE_OPEN;

        /** A note is no current problem, and leaves the exit code at 0. */
        boolean isNote() {
            return this == REPAIRED_DAMAGE || this == UPGRADE_OPEN;
        }
    }
}
