package io.millrace.client.consumer;

/** Whose clock a record's timestamp comes from. */
public enum TimestampType {
    /** The writer's. */
    CREATE_TIME,
    /** The leader's. */
    LOG_APPEND_TIME
}
