package io.millrace.core.groups.common;

/** A group's state. The two rebalance states belong to classic groups; ASSIGNING and RECONCILING to consumer groups. */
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

    /** The state's name in Kafka's protocol and tools. */
    public String label() {
        return label;
    }
}
