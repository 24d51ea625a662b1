package io.millrace.client.consumer;

/** Where reading starts without a committed offset, or goes on when the offset is outside the log. */
public enum OffsetReset {
    EARLIEST,
    LATEST,
    /** No reset: polling throws until the application seeks. */
    NONE
}
