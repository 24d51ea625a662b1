package io.millrace.core.admin;

import io.millrace.common.Outcome;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DiskSpace;
import java.nio.file.Path;
import java.util.List;

/** What DescribeLogDirs tells of one directory: its disk space, unless that cannot be read, and its replicas by name. */
public record LogDirDescription(Path path, Outcome<DiskSpace> space, List<ReplicaSize> replicas) {
    /** {@code offsetLag} is how far the replica's log ends below the high watermark. */
    public record ReplicaSize(TopicPartition name, long sizeBytes, long offsetLag) {}
}
