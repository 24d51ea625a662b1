package io.millrace.core.logdirs;

/**
 * A broker's moves between log directories, its cordons, and its slow directories.
 *
 * @param maxOffsetLag that of the future replica which is furthest behind
 * @param copiedBytes since the start
 */
public record LogDirStatus(
        int futureReplicas, long maxOffsetLag, long copiedBytes, int cordonedDirectories, int slowDirectories) {}
