package io.millrace.storage.directory;

import static java.util.Map.entry;

import io.millrace.storage.LogContents;
import io.millrace.storage.LogDirCheckpoint;
import io.millrace.storage.LogRecovery;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DelayedDeletions;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.DiskFiles;
import io.millrace.storage.io.LogDirSpace;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.io.RelocatableDisk;
import io.millrace.storage.segment.LogResources;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One of {@code log.dirs}: its partitions and their checkpoint. Thread-safe, with one caller per partition. */
final class LogDirectory {
    private static final Logger LOG = LoggerFactory.getLogger(LogDirectory.class);
    private static final String METADATA_TOPIC = "__cluster_metadata";
    private static final int MAX_STRAY_STEM_CHARS = 200;

    private final LogResources resources;
    private final Disk disk;
    private final Path path;
    private final DirectoryHealth health;
    private final ShutdownFiles shutdownFiles;
    private final DeletedDirs deletedDirs;
    private final Map<TopicPartition, PartitionLog> logs = new ConcurrentHashMap<>();

    /** Checkpoint entries read at start-up. Each is copied into later checkpoints until its partition's log is open. */
    private final Map<TopicPartition, LogDirCheckpoint.Entry> inherited = new ConcurrentHashMap<>();

    private final long cleanShutdownEpoch;

    /** What is on disk, or null if a failed write left that in doubt. */
    private @Nullable LogDirCheckpoint recorded;

    LogDirectory(LogResources resources, Path path, DirectoryHealth health) throws IOException {
        this.health = health;
        this.resources = resources;
        this.disk = resources.disk();
        this.path = path;
        this.shutdownFiles = new ShutdownFiles(disk, path);
        this.deletedDirs = new DeletedDirs(disk, path);
        this.recorded = LogDirCheckpoint.read(disk, path);
        this.cleanShutdownEpoch = shutdownFiles.takeCleanShutdown(recorded);
        inherited.putAll(recorded.entries());
    }

    /** Finds the partitions' directories among whatever else is here. */
    List<TopicPartition> findPartitions() throws IOException {
        List<String> names = disk.list(path);
        Set<String> deleted = deletedDirs.resume(names);
        inherited
                .entrySet()
                .removeIf(it -> deleted.contains(DeletedDirs.stem(it.getValue().topicId(), it.getKey())));
        var found = new ArrayList<TopicPartition>();
        for (String name : names) {
            TopicPartition partition = TopicPartition.ofDirectory(name);
            if (partition != null && isPartitionDirectory(partition)) {
                found.add(partition);
            }
        }
        return found;
    }

    /**
     * Drops the checkpoint entries of partitions that are not in this log directory, and reports those that are in
     * none.
     *
     * @param isComplete whether every log directory could be read; then a missing partition directory is recreated, and
     *     keeps its entry
     */
    void reportMissingDirectories(LogDirAssignments assignments, boolean isComplete) throws IOException {
        for (var entry : new TreeMap<>(inherited).entrySet()) {
            LogDirectory assigned = assignments.of(entry.getKey());
            if (assigned == null
                    && isComplete
                    && entry.getValue().claimsBeyond(0)
                    && recreateDirectory(entry.getKey(), entry.getValue().topicId())) {
                // Recovery reports the loss, and keeps the offsets from being used again.
                assignments.put(entry.getKey(), this);
                continue;
            }
            if (assigned == null && entry.getValue().flushPoint() > 0) {
                shutdownFiles.dataLost(partitionDirectoryOf(entry.getKey()).path() + " was flushed up to offset "
                        + entry.getValue().flushPoint() + " but is missing");
            }
            if (!equals(assigned)) {
                inherited.remove(entry.getKey());
            }
        }
    }

    private boolean recreateDirectory(TopicPartition partition, UUID topicId) {
        try {
            disk.createDirectory(partitionDirectoryOf(partition).path());
        } catch (IOException e) {
            LOG.warn("Cannot recreate {}: {}", partitionDirectoryOf(partition).path(), e.toString());
            return false;
        }
        restoreTopicId(partitionDirectoryOf(partition), topicId);
        return true;
    }

    long cleanShutdownEpoch() {
        return cleanShutdownEpoch;
    }

    Disk disk() {
        return disk;
    }

    DelayedDeletions delayedDeletions() {
        return resources.delayedDeletions();
    }

    DirectoryHealth health() {
        return health;
    }

    ShutdownFiles shutdownFiles() {
        return shutdownFiles;
    }

    PartitionDirectory partitionDirectoryOf(TopicPartition partition) {
        return new PartitionDirectory(disk, path.resolve(partition.toString()));
    }

    Path path() {
        return path;
    }

    Map<TopicPartition, PartitionLog> logs() {
        return Collections.unmodifiableMap(logs);
    }

    /** The log has no topic id if neither the directory nor the checkpoint has one, or if they disagree. */
    PartitionLog recover(TopicPartition partition) throws IOException {
        PartitionDirectory partitionDirectory = partitionDirectoryOf(partition);
        UUID idInDirectory = partitionDirectory.readTopicId();
        LogDirCheckpoint.Entry entry = inherited.get(partition);
        if (entry == null || (idInDirectory != null && !idInDirectory.equals(entry.topicId()))) {
            if (entry != null && entry.flushPoint() > 0) {
                // Either may be the outdated one, so the cluster must not count on this replica.
                LOG.warn(
                        "{} has topic id {}, but the checkpoint says {}",
                        partitionDirectory.path(),
                        idInDirectory,
                        entry.topicId());
                shutdownFiles.tailTrimmed();
            }
            PartitionLog log = newLog(partition, (own, files) -> LogRecovery.recover(own, files, null, shutdownFiles));
            return register(partition, log, entry == null ? idInDirectory : null);
        }
        PartitionLog log = newLog(partition, (own, files) -> LogRecovery.recover(own, files, entry, shutdownFiles));
        if (idInDirectory == null && cleanShutdownEpoch >= 0 && log.endOffset() > entry.flushPoint()) {
            shutdownFiles.dataLost(
                    partitionDirectory.path() + " has no topic id, and is longer than the log that was closed there");
            return register(partition, log, null);
        }
        log.setHighWatermark(Math.max(log.highWatermark(), entry.highWatermark()));
        adopt(partition, log, entry.topicId());
        return log;
    }

    /** The checkpointed end of that topic's log, if another topic's directory has taken its place. Otherwise 0. */
    long recordedEnd(TopicPartition partition, UUID topicId) {
        LogDirCheckpoint.Entry entry = inherited.get(partition);
        return entry != null && entry.topicId().equals(topicId)
                ? Math.max(entry.flushPoint(), entry.highWatermark())
                : 0;
    }

    /** Does not rewrite a correct topic id file: a power loss could tear it, with no other copy to fall back on. */
    void adopt(TopicPartition partition, PartitionLog log, UUID topicId) throws IOException {
        PartitionDirectory partitionDirectory = partitionDirectoryOf(partition);
        if (!topicId.equals(partitionDirectory.readTopicIdFile())) {
            restoreTopicId(partitionDirectory, topicId);
        }
        register(partition, log, topicId);
    }

    /** With {@code supersedes}, the new partition directory prevails over one that a failed log directory may hold. */
    PartitionLog create(TopicPartition partition, UUID topicId, boolean supersedes) throws IOException {
        PartitionDirectory partitionDirectory = partitionDirectoryOf(partition);
        if (disk.exists(partitionDirectory.path())) {
            removeOrSetAside(partition);
        }
        endDeleteDelay(DeletedDirs.stem(topicId, partition));
        disk.createDirectory(partitionDirectory.path());
        try {
            partitionDirectory.writeTopicId(topicId);
            if (supersedes) {
                partitionDirectory.supersede();
            }
        } catch (IOException e) {
            partitionDirectory.stopSuperseding();
            disk.delete(partitionDirectory.topicIdFile());
            disk.delete(partitionDirectory.path());
            throw e;
        }
        return register(partition, newLog(partition, LogContents::empty), topicId);
    }

    /** Deletes a log. With {@code keeps}, or if its topic id is unknown, it is only set aside. */
    void remove(TopicPartition partition, PartitionLog log, boolean keeps) throws IOException {
        log.abandon("it is deleted");
        // A log whose move failed at its commit has no directory by this name. The next start sorts its files out.
        boolean isMissing = !disk.exists(partitionDirectoryOf(partition).path());
        if (health.hasFailed() || isMissing) {
            health.check(null);
            forget(partition);
            return;
        }
        UUID topicId = log.knownTopicId();
        if (topicId == null || keeps) {
            removeOrSetAside(partition);
            forget(partition);
            return;
        }
        String stem = DeletedDirs.stem(topicId, partition);
        long delayMs = log.hasSegments() ? log.settings().deleteDelayMs() : 0;
        boolean isDelayed = delayedDeletions().shouldDelay(delayMs);
        Path deletedDir =
                deletedDirs.markDeleted(partitionDirectoryOf(partition).path(), stem);
        // Before the directory is emptied: the next checkpoint then removes it, and must not list the partition.
        forget(partition);
        if (log.hasSegments()) {
            // Otherwise a power loss could bring the directory back with only some of its files.
            disk.sync(path);
        }
        if (isDelayed) {
            delayedDeletions().delay(path.resolve(stem), delayMs, () -> deletedDirs.empty(deletedDir));
        } else {
            deletedDirs.empty(deletedDir);
        }
    }

    /** Before a replica returns here: while its deleted directory stays, recovery ignores its checkpoint entry. */
    void endDeleteDelay(String stem) throws IOException {
        delayedDeletions().deleteNow(path.resolve(stem));
    }

    void forget(TopicPartition partition) {
        logs.remove(partition);
        inherited.remove(partition);
    }

    /** Removes a directory that holds no more than a topic id, and sets any other aside. */
    void removeOrSetAside(TopicPartition partition) throws IOException {
        Path partitionDirectory = partitionDirectoryOf(partition).path();
        Path topicIdFile = partitionDirectoryOf(partition).topicIdFile();
        if (disk.isDirectory(partitionDirectory)
                && disk.list(partitionDirectory).stream()
                        .map(partitionDirectory::resolve)
                        .allMatch(topicIdFile::equals)) {
            disk.delete(topicIdFile);
            disk.delete(partitionDirectory);
            return;
        }
        setAside(partitionDirectory, partition.toString());
    }

    void setAside(Path partitionDirectory, String name) throws IOException {
        Path target = DiskFiles.unusedName(
                disk, path, name.substring(0, Math.min(name.length(), MAX_STRAY_STEM_CHARS)), ".stray");
        LOG.warn("Setting {} aside as {}, since it is not known to belong to any topic", partitionDirectory, target);
        disk.move(partitionDirectory, target);
        disk.sync(path);
    }

    /** Records the flush points and high watermarks, if any has changed. */
    synchronized LogDirCheckpoint checkpoint() throws IOException {
        List<Path> obsolete = deletedDirs.present();
        var entries = new HashMap<>(inherited);
        logs.forEach((partition, log) -> {
            UUID topicId = log.knownTopicId();
            if (topicId != null) {
                entries.put(
                        partition,
                        new LogDirCheckpoint.Entry(
                                topicId, log.flushedOffset(), log.highWatermark(), log.startOffset()));
            }
        });
        var current = new LogDirCheckpoint(entries);
        if (!current.equals(recorded)) {
            recorded = null;
            current.write(disk, path);
            recorded = current;
        }
        deletedDirs.remove(obsolete);
        return current;
    }

    private synchronized void lowerRecordedOffsets(TopicPartition partition, long offset) throws IOException {
        LogDirCheckpoint.Entry entry =
                recorded == null ? null : recorded.entries().get(partition);
        if (recorded == null || (entry != null && entry.claimsBeyond(offset))) {
            checkpoint();
        }
    }

    private interface Loader {
        LogContents load(LogResources resources, PartitionDirectory directory) throws IOException;
    }

    private PartitionLog newLog(TopicPartition partition, Loader loader) throws IOException {
        Path home = partitionDirectoryOf(partition).path();
        var ownDisk = new RelocatableDisk(disk, home, logDirSpace());
        LogResources own = resources.on(ownDisk);
        var files = new PartitionDirectory(ownDisk, home);
        return new PartitionLog(own, ownDisk, files, loader.load(own, files), checkpointOf(partition));
    }

    PartitionLog.RecordedOffsets checkpointOf(TopicPartition partition) {
        return offset -> lowerRecordedOffsets(partition, offset);
    }

    LogDirSpace logDirSpace() {
        return resources.space().get();
    }

    DeletedDirs deletedDirs() {
        return deletedDirs;
    }

    /** Takes a log that has moved here. */
    void admit(TopicPartition partition, PartitionLog log) {
        logs.put(partition, log);
        inherited.remove(partition);
    }

    /** At the start: takes the checkpoint entry of a partition whose move here was cut short after its commit. */
    void inheritFrom(LogDirectory source, TopicPartition partition) {
        LogDirCheckpoint.Entry entry = source.inherited.remove(partition);
        if (entry != null) {
            inherited.put(partition, entry);
        }
    }

    private PartitionLog register(TopicPartition partition, PartitionLog log, @Nullable UUID topicId) {
        logs.put(partition, log);
        if (topicId != null) {
            log.identify(topicId);
            if (log.hasSegments()) {
                writeTopicIdName(partition, topicId);
            }
            inherited.remove(partition);
        }
        return log;
    }

    private void writeTopicIdName(TopicPartition partition, UUID topicId) {
        try {
            partitionDirectoryOf(partition).writeTopicIdName(topicId);
        } catch (IOException e) {
            LOG.warn(
                    "Cannot record the topic id in {}: {}",
                    partitionDirectoryOf(partition).path(),
                    e.toString());
        }
    }

    private void restoreTopicId(PartitionDirectory partitionDirectory, UUID topicId) {
        try {
            partitionDirectory.writeTopicId(topicId);
        } catch (IOException e) {
            LOG.warn(
                    "Cannot write {}; the checkpoint will hold the id: {}",
                    partitionDirectory.topicIdFile(),
                    e.toString());
        }
    }

    /** The name alone proves nothing: {@code backup-2} may be an operator's directory. */
    private boolean isPartitionDirectory(TopicPartition partition) {
        PartitionDirectory partitionDirectory = partitionDirectoryOf(partition);
        if (partition.topic().equals(METADATA_TOPIC) || !disk.isDirectory(partitionDirectory.path())) {
            return false;
        }
        try {
            return inherited.containsKey(partition)
                    || disk.exists(partitionDirectory.topicIdFile())
                    || !partitionDirectory.segmentOffsets().isEmpty();
        } catch (IOException e) {
            LOG.warn("Ignoring {}, which cannot be read: {}", partitionDirectory.path(), e.toString());
            return false;
        }
    }
}
