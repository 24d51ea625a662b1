package io.millrace.core.admin;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.admin.LogDirDescription.ReplicaSize;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.logdirs.DirectoryUsage;
import io.millrace.core.logdirs.LogDirPlanner;
import io.millrace.core.logdirs.LogDirUsage;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.BalancerSettings;
import io.millrace.core.settings.LogDirSettings;
import io.millrace.replication.ReplicaManager;
import io.millrace.storage.TopicPartition;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Admin operations on this broker's own log directories. */
public final class LogDirAdmin {
    /**
     * A replica, and the absolute path of the log directory that it is to be in.
     *
     * @param directory null lets the broker choose, now and later
     */
    public record ReplicaDirectory(
            TopicPartition replica, @Nullable String directory) {}

    private final ConfigCache config;
    private final LogDirUsage usage;
    private final ReplicaManager replicas;

    public LogDirAdmin(ConfigCache config, LogDirUsage usage, ReplicaManager replicas) {
        this.config = config;
        this.usage = usage;
        this.replicas = replicas;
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
     * Begins to move replicas (KIP-113), and responds without waiting for the copying. Naming a replica's present
     * directory cancels its move.
     */
    public CompletableFuture<Outcome<Map<ReplicaDirectory, Outcome<Done>>>> alter(
            Permissions permissions, List<ReplicaDirectory> wanted) {
        AuditEvent event = permissions.audit(
                "AlterReplicaLogDirs", "broker", String.valueOf(config.node().nodeId()));
        return event.record(
                permissions
                        .toAlterCluster()
                        .then(() -> usage.describe().thenCompose(directories -> moveAll(wanted, directories))),
                results -> event.recordPartitions(
                        results.entrySet(),
                        each -> each.getValue().error(),
                        (each, item) -> item.add(
                                        "partition", each.getKey().replica().toString())
                                .add(
                                        "log_dir",
                                        Objects.requireNonNullElse(each.getKey().directory(), "any"))));
    }

    private CompletableFuture<Outcome<Map<ReplicaDirectory, Outcome<Done>>>> moveAll(
            List<ReplicaDirectory> wanted, List<DirectoryUsage> directories) {
        var planner = new LogDirPlanner(
                directories, BalancerSettings.of(config.node()).maxDiskPercent());
        var moves = new LinkedHashMap<ReplicaDirectory, CompletableFuture<Outcome<Done>>>();
        for (ReplicaDirectory each : new LinkedHashSet<>(wanted)) {
            String named = each.directory();
            Outcome<Path> target =
                    named == null ? planner.choose(each.replica()) : find(named, each.replica(), directories);
            moves.put(each, target.then(() -> replicas.moveTo(each.replica(), target.value(), named != null)));
        }
        return CompletableFuture.allOf(moves.values().toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> {
                    var results = new LinkedHashMap<ReplicaDirectory, Outcome<Done>>();
                    moves.forEach((each, result) -> results.put(each, result.join()));
                    return Outcome.ok(results);
                });
    }

    private Outcome<Path> find(String named, TopicPartition replica, List<DirectoryUsage> directories) {
        for (DirectoryUsage directory : directories) {
            if (LogDirSettings.names(named, directory.path())) {
                return directory.isCordoned()
                                && !directory.path().equals(usage.store().directoryOf(replica))
                        ? Outcome.refused(
                                ErrorCode.INVALID_REPLICA_ASSIGNMENT,
                                "The log directory " + directory.path() + " is cordoned.")
                        : directory.space().map(readable -> directory.path());
            }
        }
        return Outcome.refused(
                ErrorCode.LOG_DIR_NOT_FOUND,
                "Broker " + config.node().nodeId() + " has no log directory " + Text.quote(named) + ".");
    }

    private static LogDirDescription visiblePart(DirectoryUsage directory, Permissions permissions) {
        return new LogDirDescription(
                directory.path(),
                directory.space(),
                directory.isCordoned(),
                directory.replicaCount(),
                Stream.concat(
                                directory.replicas().stream()
                                        .map(replica -> new ReplicaSize(
                                                replica.name(), replica.sizeBytes(), replica.offsetLag(), false)),
                                directory.futures().stream()
                                        .map(future -> new ReplicaSize(
                                                future.name(), future.sizeBytes(), future.offsetLag(), true)))
                        .filter(replica -> permissions.seesTopic(replica.name().topic()))
                        .sorted(Comparator.comparing(ReplicaSize::name))
                        .toList());
    }
}
