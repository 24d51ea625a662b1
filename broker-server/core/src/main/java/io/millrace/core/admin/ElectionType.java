package io.millrace.core.admin;

/** An election that a user can ask for. */
public enum ElectionType {
    /** The first replica leads, if it is in sync. */
    PREFERRED,
    /** A leaderless partition takes the best log at hand, which can lose acknowledged records. */
    UNCLEAN
}
