package io.millrace.records;

/** Whose clock a record's timestamp comes from: the producer's or the leader's. */
public enum TimestampType {
    CREATE_TIME,
    LOG_APPEND_TIME
}
