package io.millrace.core;

import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.replication.Integrity;
import io.millrace.replication.ReplicaUsage;
import io.millrace.replication.Replicas;
import io.millrace.storage.DiskSpace;
import io.millrace.storage.LogStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What this broker's log directories hold. */
public final class Storage {
    private final List<Path> directories;
    private final Environment environment;
    private final LogStore store;
    private final Replicas replicas;

    /** Each description is as large as the broker has replicas. */
    private final ConcurrencyLimit descriptions = new ConcurrencyLimit(1);

    Storage(List<Path> directories, Environment environment, LogStore store, Replicas replicas) {
        this.directories = directories;
        this.environment = environment;
        this.store = store;
        this.replicas = replicas;
    }

    public LogStore store() {
        return store;
    }

    /** The scrub's progress and the damage found. Does not block. */
    public Integrity integrity() {
        return replicas.integrity();
    }

    /** In the order of {@code log.dirs}. */
    public CompletableFuture<List<DirectoryUsage>> describe() {
        return descriptions.submit(() -> replicas.usage()
                .thenApplyAsync(
                        all -> directories.stream()
                                .map(directory -> describe(directory, all))
                                .toList(),
                        environment.io()));
    }

    private DirectoryUsage describe(Path directory, List<ReplicaUsage> all) {
        List<ReplicaUsage> own = all.stream()
                .filter(replica -> directory.equals(store.directoryOf(replica.name())))
                .sorted(Comparator.comparing(ReplicaUsage::name))
                .toList();
        return new DirectoryUsage(directory, spaceOf(directory), own);
    }

    /** Of a log directory or of the metadata's. May block. */
    Outcome<DiskSpace> spaceOf(Path directory) {
        try {
            if (directories.contains(directory) && store.failureOf(directory).isDone()) {
                throw store.failureOf(directory).join();
            }
            return Outcome.ok(environment.disk().space(directory));
        } catch (IOException e) {
            return Outcome.refused(ErrorCode.KAFKA_STORAGE_ERROR, e.getMessage() + ".");
        }
    }
}
