package io.millrace.client;

import static java.util.Objects.requireNonNull;

/**
 * A consumer's position in a partition.
 *
 * @param offset the next offset to read: one more than that of the last record handled
 * @param leaderEpoch that of the last record handled, or {@link #UNKNOWN_EPOCH}; it lets truncation be detected
 * @param metadata any text that the application commits with the offset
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
