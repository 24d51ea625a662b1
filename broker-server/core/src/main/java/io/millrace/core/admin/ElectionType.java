package io.millrace.core.admin;

/** The election types of ElectLeaders (KIP-460). */
public enum ElectionType {
    /** Elects the first replica, if it is in the ISR. */
    PREFERRED,
    /** Elects the best live replica of a leaderless partition, which can lose acknowledged records. */
    UNCLEAN
}
