package io.millrace.core.groups.offsets;

/**
 * The offset that a request commits for one partition.
 *
 * @param leaderEpoch of the last record that was consumed, or -1
 */
public record OffsetCommit(long offset, int leaderEpoch, String metadata) {}
