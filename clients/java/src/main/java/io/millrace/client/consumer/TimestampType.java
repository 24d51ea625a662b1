package io.millrace.client.consumer;

/** Whose clock a record's timestamp comes from. */
public enum TimestampType {
    /** Set by the producer. */
    CREATE_TIME,
    /** Set by the partition's leader. */
    LOG_APPEND_TIME
}
