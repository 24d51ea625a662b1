package io.millrace.records;

/** Why a batch was refused. */
public enum BatchFault {
    /** The bytes changed on their way: sending them again may succeed. */
    CORRUPT,
    INVALID_RECORD,
    TOO_LARGE,
    INVALID_TIMESTAMP,
    UNSUPPORTED_COMPRESSION
}
