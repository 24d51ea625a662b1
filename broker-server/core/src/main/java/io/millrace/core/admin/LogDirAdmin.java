package io.millrace.core.admin;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.LogDirDescription.ReplicaSize;
import io.millrace.core.logdirs.DirectoryUsage;
import io.millrace.core.logdirs.LogDirUsage;
import io.millrace.core.security.Permissions;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Admin operations on this broker's own log directories. */
public final class LogDirAdmin {
    /** A replica, and the absolute path of the log directory that it is to be in. */
    public record ReplicaDirectory(TopicPartition replica, String directory) {}

    private final LogDirUsage usage;

    public LogDirAdmin(LogDirUsage usage) {
        this.usage = usage;
    }

    /** In the order of {@code log.dirs}, without the replicas of topics that the caller may not describe. */
    public CompletableFuture<Outcome<List<LogDirDescription>>> describe(Permissions permissions) {
        return permissions
                .toDescribeCluster()
                .then(() -> usage.describe()
                        .thenApply(directories -> Outcome.ok(directories.stream()
                                .map(directory -> visiblePart(directory, permissions))
                                .toList())));
    }

    /**
     * Replicas cannot change directory, so this succeeds only for a replica that is in the wanted directory already.
     * That much is needed because the rollback plans of kafka-reassign-partitions.sh name every directory.
     */
    public CompletableFuture<Outcome<Map<ReplicaDirectory, ErrorCode>>> alter(
            Permissions permissions, List<ReplicaDirectory> wanted) {
        return permissions
                .toAlterCluster()
                .then(() -> usage.describe().thenApply(directories -> Outcome.ok(compare(wanted, directories))));
    }

    private static LogDirDescription visiblePart(DirectoryUsage directory, Permissions permissions) {
        return new LogDirDescription(
                directory.path(),
                directory.space(),
                directory.replicas().stream()
                        .filter(replica -> permissions.seesTopic(replica.name().topic()))
                        .map(replica -> new ReplicaSize(replica.name(), replica.sizeBytes(), replica.offsetLag()))
                        .toList());
    }

    private static Map<ReplicaDirectory, ErrorCode> compare(
            List<ReplicaDirectory> wanted, List<DirectoryUsage> directories) {
        var paths = new HashSet<String>();
        var actual = new HashMap<TopicPartition, String>();
        for (DirectoryUsage directory : directories) {
            String path = directory.path().toAbsolutePath().toString();
            paths.add(path);
            directory.replicas().forEach(replica -> actual.put(replica.name(), path));
        }
        var results = new HashMap<ReplicaDirectory, ErrorCode>();
        for (ReplicaDirectory each : wanted) {
            results.put(
                    each,
                    paths.contains(each.directory())
                            ? compare(each.directory(), actual.get(each.replica()))
                            : ErrorCode.LOG_DIR_NOT_FOUND);
        }
        return results;
    }

    private static ErrorCode compare(String wantedDirectory, @Nullable String actualDirectory) {
        if (actualDirectory == null) {
            // Kafka's tool retries on this error until the reassignment has created the replica.
            return ErrorCode.REPLICA_NOT_AVAILABLE;
        }
        return actualDirectory.equals(wantedDirectory) ? ErrorCode.NONE : ErrorCode.POLICY_VIOLATION;
    }
}
