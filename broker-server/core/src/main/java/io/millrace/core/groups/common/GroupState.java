package io.millrace.core.groups.common;

/** Where a group stands. The second and third are of classic groups, the two after them of the consumer protocol. */
public enum GroupState {
    EMPTY("Empty"),
    PREPARING_REBALANCE("PreparingRebalance"),
    COMPLETING_REBALANCE("CompletingRebalance"),
    ASSIGNING("Assigning"),
    RECONCILING("Reconciling"),
    STABLE("Stable");

    private final String label;

    GroupState(String label) {
        this.label = label;
    }

    /** Its name in Kafka's tools. */
    public String label() {
        return label;
    }
}
