package io.millrace.core.admin;

import io.millrace.common.Outcome;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DiskSpace;
import java.nio.file.Path;
import java.util.List;

/**
 * What DescribeLogDirs tells of one directory: its disk space, unless that cannot be read, and its replicas by name.
 *
 * @param replicaCount includes the replicas that are not listed, but no future ones
 */
public record LogDirDescription(
        Path path, Outcome<DiskSpace> space, boolean isCordoned, int replicaCount, List<ReplicaSize> replicas) {
    /** {@code offsetLag} is how far the log ends below the high watermark, or a future replica below the current one. */
    public record ReplicaSize(TopicPartition name, long sizeBytes, long offsetLag, boolean isFuture) {}
}
