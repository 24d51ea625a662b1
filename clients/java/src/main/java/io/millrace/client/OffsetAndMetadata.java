package io.millrace.client;

import static java.util.Objects.requireNonNull;

/**
 * Where a reader is to go on.
 *
 * @param offset the next offset to read: one more than that of the last record handled
 * @param leaderEpoch that of the last record handled, or {@link #UNKNOWN_EPOCH}; it reveals a truncation of the log
 * @param metadata the committer's own text
 */
public record OffsetAndMetadata(long offset, int leaderEpoch, String metadata) {
    public static final int UNKNOWN_EPOCH = -1;

    public OffsetAndMetadata {
        requireNonNull(metadata, "metadata");
        if (offset < 0) {
            throw new IllegalArgumentException("An offset cannot be negative, as " + offset + " is");
        }
    }

    public OffsetAndMetadata(long offset) {
        this(offset, UNKNOWN_EPOCH, "");
    }
}
