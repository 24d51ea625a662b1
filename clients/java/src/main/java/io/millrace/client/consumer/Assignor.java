package io.millrace.client.consumer;

/** How a group shares out partitions. The broker does the sharing, by the assignor that most members name. */
public enum Assignor {
    /** Even shares, moving as few partitions as it can. */
    STICKY,
    /** Each topic in ranges, so that equal partition numbers of equally large topics meet in one member. */
    RANGE,
    /** All partitions, dealt out in turn. */
    ROUND_ROBIN
}
