package io.millrace.core.groups.offsets;

/**
 * The offset that a request commits for one partition.
 *
 * @param leaderEpoch of the last record that was consumed, or -1
 * @param retentionMs replaces {@code offsets.retention.minutes} for this offset. Only OffsetCommit 2 to 4 carry one
 */
public record OffsetCommit(long offset, int leaderEpoch, String metadata, long retentionMs) {
    public static final long DEFAULT_RETENTION = -1;

    public OffsetCommit(long offset, int leaderEpoch, String metadata) {
        this(offset, leaderEpoch, metadata, DEFAULT_RETENTION);
    }
}
