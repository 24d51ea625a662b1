package io.millrace.client.consumer;

/** How the coordinator assigns a group's partitions. It uses the assignor that most members name. */
public enum Assignor {
    /** A balanced assignment that moves as few partitions as possible. */
    STICKY,
    /** Each topic in ranges, so that equal partition numbers of equally large topics meet in one member. */
    RANGE,
    /** All partitions, assigned to the members in turn. */
    ROUND_ROBIN
}
