package io.millrace.core.transactions;

/** The state of a transactional id. A prepared transaction is decided, and waits only for its markers. */
public enum TransactionState {
    EMPTY("Empty"),
    ONGOING("Ongoing"),
    PREPARE_COMMIT("PrepareCommit"),
    PREPARE_ABORT("PrepareAbort"),
    COMPLETE_COMMIT("CompleteCommit"),
    COMPLETE_ABORT("CompleteAbort");

    private final String label;

    TransactionState(String label) {
        this.label = label;
    }

    /** The state's name in Kafka's protocol and tools. */
    public String label() {
        return label;
    }

    boolean canBecome(TransactionState next) {
        return switch (next) {
            case EMPTY -> isIdle();
            // Since KIP-890, a producer may abort without knowing whether its transaction has begun.
            case ONGOING, PREPARE_ABORT -> !isPrepared();
            case PREPARE_COMMIT -> this == ONGOING;
            case COMPLETE_COMMIT -> this == PREPARE_COMMIT;
            case COMPLETE_ABORT -> this == PREPARE_ABORT;
        };
    }

    boolean isPrepared() {
        return this == PREPARE_COMMIT || this == PREPARE_ABORT;
    }

    boolean isIdle() {
        return this != ONGOING && !isPrepared();
    }

    boolean hasDecided(boolean commit) {
        return commit
                ? this == PREPARE_COMMIT || this == COMPLETE_COMMIT
                : this == PREPARE_ABORT || this == COMPLETE_ABORT;
    }
}
