package io.millrace.core.logdirs;

import io.millrace.common.Outcome;
import io.millrace.replication.ReplicaUsage;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DiskSpace;
import java.nio.file.Path;
import java.util.List;

/**
 * One log directory: its disk space, unless that cannot be read, and its replicas in order of name.
 *
 * @param replicaCount includes the replicas that are not listed, since their logs are not open
 * @param futures the replicas that are being moved here
 */
public record DirectoryUsage(
        Path path,
        Outcome<DiskSpace> space,
        boolean isCordoned,
        int replicaCount,
        List<ReplicaUsage> replicas,
        List<FutureReplica> futures) {
    /** {@code offsetLag} is how far the copy ends below the replica's log end offset. */
    public record FutureReplica(TopicPartition name, long sizeBytes, long offsetLag) {}
}
