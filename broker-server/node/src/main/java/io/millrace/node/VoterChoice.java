package io.millrace.node;

/** The value of {@code --use-voters}: which voters to use if the configured ones differ from the stored ones. */
public enum VoterChoice {
    /** The operator has not chosen, so the node does not start. */
    NONE,
    /** For a restored copy, or a cluster whose addresses have changed. */
    CONFIGURED,
    REMEMBERED
}
