package io.millrace.node;

/** Which voters a node uses when its settings name others than it remembers. */
public enum VoterChoice {
    /** The operator has not said, so the node does not start. */
    NONE,
    /** Those of its settings, as for a restored copy or a cluster that has moved. */
    CONFIGURED,
    REMEMBERED
}
