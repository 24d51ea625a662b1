package io.millrace.core.groups.offsets;

/**
 * Where a group is to go on reading a partition.
 *
 * @param leaderEpoch of the last record that was read, or -1
 */
public record OffsetCommit(long offset, int leaderEpoch, String metadata) {}
