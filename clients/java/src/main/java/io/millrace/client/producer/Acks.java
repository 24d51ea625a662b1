package io.millrace.client.producer;

/** Who must have a record before it counts as written. */
public enum Acks {
    /** Every in-sync replica. */
    ALL,
    /** The leader alone. A record is lost if the leader fails before it has been copied. Rules out idempotence. */
    LEADER
}
