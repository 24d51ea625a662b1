package io.millrace.storage;

import static java.util.Map.entry;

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

    private final Resources resources;
    private final Disk disk;
    private final Path path;
    private final DirectoryHealth health;
    private final Markers markers;
    private final Tombstones tombstones;
    private final Map<TopicPartition, PartitionLog> logs = new ConcurrentHashMap<>();

    /** Entries read at start-up, each carried into later checkpoints until a log speaks for its partition. */
    private final Map<TopicPartition, Checkpoint.Entry> inherited = new ConcurrentHashMap<>();

    private final long cleanStopEpoch;

    /** What is on disk, or null if a failed write left that in doubt. */
    private @Nullable Checkpoint recorded;

    LogDirectory(Resources resources, Path path, DirectoryHealth health) throws IOException {
        this.health = health;
        this.resources = resources;
        this.disk = resources.disk();
        this.path = path;
        this.markers = new Markers(disk, path);
        this.tombstones = new Tombstones(disk, path);
        this.recorded = Checkpoint.read(disk, path);
        this.cleanStopEpoch = markers.takeCleanStop(recorded);
        inherited.putAll(recorded.entries());
    }

    /** Finds the partitions' folders among whatever else is here. */
    List<TopicPartition> survey() throws IOException {
        List<String> names = disk.list(path);
        Set<String> deleted = tombstones.resume(names);
        inherited
                .entrySet()
                .removeIf(it -> deleted.contains(Tombstones.stem(it.getValue().topicId(), it.getKey())));
        var found = new ArrayList<TopicPartition>();
        for (String name : names) {
            TopicPartition partition = TopicPartition.ofFolder(name);
            if (partition != null && isOurs(partition)) {
                found.add(partition);
            }
        }
        return found;
    }

    /**
     * Drops the entries of partitions that have no folder here, and reports those that have none anywhere.
     *
     * @param isComplete whether every directory could be read; then a missing folder is made anew, and keeps its entry
     */
    void reportMissingFolders(Homes homes, boolean isComplete) throws IOException {
        for (var entry : new TreeMap<>(inherited).entrySet()) {
            LogDirectory home = homes.of(entry.getKey());
            if (home == null
                    && isComplete
                    && entry.getValue().claimsBeyond(0)
                    && replaceFolder(entry.getKey(), entry.getValue().topicId())) {
                // Recovery reports the loss, and keeps the offsets from being used again.
                homes.put(entry.getKey(), this);
                continue;
            }
            if (home == null && entry.getValue().flushPoint() > 0) {
                markers.dataLost(folderOf(entry.getKey()).path() + " was flushed up to offset "
                        + entry.getValue().flushPoint() + " but is missing");
            }
            if (!equals(home)) {
                inherited.remove(entry.getKey());
            }
        }
    }

    private boolean replaceFolder(TopicPartition partition, UUID topicId) {
        try {
            disk.createDirectory(folderOf(partition).path());
        } catch (IOException e) {
            LOG.warn("Cannot make {} anew: {}", folderOf(partition).path(), e.toString());
            return false;
        }
        restoreTopicId(folderOf(partition), topicId);
        return true;
    }

    long cleanStopEpoch() {
        return cleanStopEpoch;
    }

    Disk disk() {
        return disk;
    }

    DirectoryHealth health() {
        return health;
    }

    Markers markers() {
        return markers;
    }

    PartitionFolder folderOf(TopicPartition partition) {
        return new PartitionFolder(disk, path.resolve(partition.toString()));
    }

    Path path() {
        return path;
    }

    Map<TopicPartition, PartitionLog> logs() {
        return Collections.unmodifiableMap(logs);
    }

    /** The log has no topic id if neither the folder nor the checkpoint has one, or if they disagree. */
    PartitionLog recover(TopicPartition partition) throws IOException {
        PartitionFolder folder = folderOf(partition);
        UUID inFolder = folder.readTopicId();
        Checkpoint.Entry entry = inherited.get(partition);
        if (entry == null || (inFolder != null && !inFolder.equals(entry.topicId()))) {
            if (entry != null && entry.flushPoint() > 0) {
                // Either may be the outdated one, so the cluster must not count on this replica.
                LOG.warn("{} has topic id {}, but the checkpoint says {}", folder.path(), inFolder, entry.topicId());
                markers.tailTrimmed();
            }
            PartitionLog log = newLog(partition, LogRecovery.recover(resources, folder, null, markers));
            return register(partition, log, entry == null ? inFolder : null);
        }
        PartitionLog log = newLog(partition, LogRecovery.recover(resources, folder, entry, markers));
        if (inFolder == null && cleanStopEpoch >= 0 && log.endOffset() > entry.flushPoint()) {
            markers.dataLost(folder.path() + " has no topic id, and is longer than the log that was closed there");
            return register(partition, log, null);
        }
        log.setHighWatermark(Math.max(log.highWatermark(), entry.highWatermark()));
        adopt(partition, log, entry.topicId());
        return log;
    }

    /** How far the checkpoint says that topic's log reached, while another folder is in its place. Else 0. */
    long recordedEnd(TopicPartition partition, UUID topicId) {
        Checkpoint.Entry entry = inherited.get(partition);
        return entry != null && entry.topicId().equals(topicId)
                ? Math.max(entry.flushPoint(), entry.highWatermark())
                : 0;
    }

    /** Leaves a right id file alone: a power cut could tear a rewritten one, with no other copy to fall back on. */
    void adopt(TopicPartition partition, PartitionLog log, UUID topicId) throws IOException {
        PartitionFolder folder = folderOf(partition);
        if (!topicId.equals(folder.readTopicIdFile())) {
            restoreTopicId(folder, topicId);
        }
        register(partition, log, topicId);
    }

    /** With {@code supersedes}, the folder prevails over one that a failed directory may hold. */
    PartitionLog create(TopicPartition partition, UUID topicId, boolean supersedes) throws IOException {
        PartitionFolder folder = folderOf(partition);
        if (disk.exists(folder.path())) {
            clearAway(partition);
        }
        disk.createDirectory(folder.path());
        try {
            folder.writeTopicId(topicId);
            if (supersedes) {
                folder.supersede();
            }
        } catch (IOException e) {
            folder.stopSuperseding();
            disk.delete(folder.topicIdFile());
            disk.delete(folder.path());
            throw e;
        }
        return register(partition, newLog(partition, LogContents.empty(resources, folderOf(partition))), topicId);
    }

    /** Deletes a log. One that nobody can vouch for is only set aside. */
    void remove(TopicPartition partition, PartitionLog log) throws IOException {
        log.abandon("it is deleted");
        if (health.hasFailed()) {
            forget(partition);
            return;
        }
        UUID topicId = log.knownTopicId();
        if (topicId == null) {
            clearAway(partition);
            forget(partition);
            return;
        }
        Path tombstone = tombstones.bury(folderOf(partition).path(), Tombstones.stem(topicId, partition));
        // Before the tombstone is emptied: the next checkpoint removes it then, and must not list the partition.
        forget(partition);
        if (log.hasSegments()) {
            // Or a power cut could bring the folder back with only some of its files.
            disk.sync(path);
        }
        tombstones.empty(tombstone);
    }

    private void forget(TopicPartition partition) {
        logs.remove(partition);
        inherited.remove(partition);
    }

    /** Removes a folder that holds no more than a topic id, and sets any other aside. */
    void clearAway(TopicPartition partition) throws IOException {
        Path folder = folderOf(partition).path();
        Path topicIdFile = folderOf(partition).topicIdFile();
        if (disk.isDirectory(folder)
                && disk.list(folder).stream().map(folder::resolve).allMatch(topicIdFile::equals)) {
            disk.delete(topicIdFile);
            disk.delete(folder);
            return;
        }
        String name = partition.toString();
        Path target = DiskChores.unusedName(
                disk, path, name.substring(0, Math.min(name.length(), MAX_STRAY_STEM_CHARS)), ".stray");
        LOG.warn("Setting {} aside as {}, since it is not known to belong to any topic", folder, target);
        disk.move(folder, target);
        disk.sync(path);
    }

    /** Records the flush points and watermarks, if any has changed. */
    synchronized Checkpoint checkpoint() throws IOException {
        List<Path> obsolete = tombstones.present();
        var entries = new HashMap<>(inherited);
        logs.forEach((partition, log) -> {
            UUID topicId = log.knownTopicId();
            if (topicId != null) {
                entries.put(
                        partition,
                        new Checkpoint.Entry(topicId, log.flushedOffset(), log.highWatermark(), log.startOffset()));
            }
        });
        var current = new Checkpoint(entries);
        if (!current.equals(recorded)) {
            recorded = null;
            current.write(disk, path);
            recorded = current;
        }
        tombstones.remove(obsolete);
        return current;
    }

    private synchronized void lowerRecordedOffsets(TopicPartition partition, long offset) throws IOException {
        Checkpoint.Entry entry = recorded == null ? null : recorded.entries().get(partition);
        if (recorded == null || (entry != null && entry.claimsBeyond(offset))) {
            checkpoint();
        }
    }

    private PartitionLog newLog(TopicPartition partition, LogContents contents) {
        return new PartitionLog(
                resources, folderOf(partition), contents, offset -> lowerRecordedOffsets(partition, offset));
    }

    private PartitionLog register(TopicPartition partition, PartitionLog log, @Nullable UUID topicId) {
        logs.put(partition, log);
        if (topicId != null) {
            log.identify(topicId);
            if (log.hasSegments()) {
                nameTopic(partition, topicId);
            }
            inherited.remove(partition);
        }
        return log;
    }

    private void nameTopic(TopicPartition partition, UUID topicId) {
        try {
            folderOf(partition).nameTopic(topicId);
        } catch (IOException e) {
            LOG.warn("Cannot note the topic id in {}: {}", folderOf(partition).path(), e.toString());
        }
    }

    private void restoreTopicId(PartitionFolder folder, UUID topicId) {
        try {
            folder.writeTopicId(topicId);
        } catch (IOException e) {
            LOG.warn("Cannot write {}; the checkpoint will hold the id: {}", folder.topicIdFile(), e.toString());
        }
    }

    /** A name is not enough: {@code backup-2} may be anyone's. */
    private boolean isOurs(TopicPartition partition) {
        PartitionFolder folder = folderOf(partition);
        if (partition.topic().equals(METADATA_TOPIC) || !disk.isDirectory(folder.path())) {
            return false;
        }
        try {
            return inherited.containsKey(partition)
                    || disk.exists(folder.topicIdFile())
                    || !folder.segmentOffsets().isEmpty();
        } catch (IOException e) {
            LOG.warn("Ignoring {}, which cannot be read: {}", folder.path(), e.toString());
            return false;
        }
    }
}
