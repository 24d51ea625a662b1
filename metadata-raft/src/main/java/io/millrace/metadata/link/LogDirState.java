package io.millrace.metadata.link;

/**
 * What a starting broker found on its disks.
 *
 * @param cleanShutdownEpoch the broker epoch under which the previous process flushed everything, or -1
 * @param lostData whether flushed records were damaged or missing
 */
public record LogDirState(long cleanShutdownEpoch, boolean lostData, boolean holdsPartitions) {}
