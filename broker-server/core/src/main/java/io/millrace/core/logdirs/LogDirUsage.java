package io.millrace.core.logdirs;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.stats.NodeResources;
import io.millrace.replication.LogIntegrity;
import io.millrace.replication.ReplicaManager;
import io.millrace.replication.ReplicaUsage;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.directory.LogMove;
import io.millrace.storage.directory.LogStore;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.DiskSpace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Measures this broker's log directories and the replicas in them. It checks no permission. */
public final class LogDirUsage {
    private final ConfigCache config;
    private final List<Path> directories;
    private final Disk disk;
    private final Executor io;
    private final LogStore store;
    private final ReplicaManager replicas;

    /** One at a time, since each description has an entry for every replica on the broker. */
    private final ConcurrencyLimit descriptions = new ConcurrencyLimit(1);

    public LogDirUsage(ConfigCache config, Disk disk, Executor io, LogStore store, ReplicaManager replicas) {
        this.config = config;
        this.directories = config.node().logDirs();
        this.disk = disk;
        this.io = io;
        this.store = store;
        this.replicas = replicas;
    }

    public LogStore store() {
        return store;
    }

    /** The scrub's progress and the damage found. Does not block. */
    public LogIntegrity integrity() {
        return replicas.integrity();
    }

    /** Does not block. */
    public LogDirStatus status() {
        Collection<LogMove> moves = store.moves().all().values();
        return new LogDirStatus(
                moves.size(),
                moves.stream()
                        .mapToLong(move -> move.logCopy().offsetLag())
                        .max()
                        .orElse(0),
                replicas.movedBytes(),
                (int) directories.stream().filter(store::isCordoned).count(),
                (int) directories.stream().filter(replicas::isSlow).count());
    }

    /** In the order of {@code log.dirs}. */
    public CompletableFuture<List<DirectoryUsage>> describe() {
        return descriptions.submit(() -> replicas.usage()
                .thenApplyAsync(
                        all -> {
                            Map<TopicPartition, LogMove> moves = store.moves().all();
                            return directories.stream()
                                    .map(directory -> describe(directory, all, moves))
                                    .toList();
                        },
                        io));
    }

    /** Measures on the I/O pool. */
    public CompletableFuture<NodeResources> nodeResources() {
        return CompletableFuture.supplyAsync(() -> NodeResources.measure(config.node(), this::spaceOf), io);
    }

    private DirectoryUsage describe(Path directory, List<ReplicaUsage> all, Map<TopicPartition, LogMove> moves) {
        List<ReplicaUsage> own = all.stream()
                .filter(replica -> {
                    // A replica counts as moved only once that is durable.
                    LogMove move = moves.get(replica.name());
                    return directory.equals(move == null ? store.directoryOf(replica.name()) : move.source());
                })
                .sorted(Comparator.comparing(ReplicaUsage::name))
                .toList();
        List<DirectoryUsage.FutureReplica> futures = moves.values().stream()
                .filter(move -> move.target().equals(directory))
                .sorted(Comparator.comparing(LogMove::partition))
                .map(move -> new DirectoryUsage.FutureReplica(
                        move.partition(),
                        move.logCopy().sizeBytes(),
                        move.logCopy().offsetLag()))
                .toList();
        return new DirectoryUsage(
                directory,
                spaceOf(directory),
                store.isCordoned(directory),
                Math.max(own.size(), store.countIn(directory)),
                own,
                futures);
    }

    /** The space of a log directory, or of the metadata directory. May block. */
    private Outcome<DiskSpace> spaceOf(Path directory) {
        try {
            if (directories.contains(directory) && store.failureOf(directory).isDone()) {
                throw store.failureOf(directory).join();
            }
            return Outcome.ok(disk.space(directory));
        } catch (IOException e) {
            return Outcome.refused(ErrorCode.KAFKA_STORAGE_ERROR, e.getMessage() + ".");
        }
    }
}
