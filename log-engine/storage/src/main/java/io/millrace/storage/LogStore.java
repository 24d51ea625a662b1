package io.millrace.storage;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All the partition logs of a broker, across its log directories. Thread-safe. Methods that throw {@link IOException}
 * block. The caller has locked the directories.
 */
public final class LogStore {
    private static final Logger LOG = LoggerFactory.getLogger(LogStore.class);
    private static final int LOCK_STRIPES = 256;

    private final List<LogDirectory> directories;
    private final List<TopicPartition> found;
    private final Homes homes;
    private final List<Object> locks =
            Stream.generate(Object::new).limit(LOCK_STRIPES).toList();

    private LogStore(List<LogDirectory> directories, Homes homes) {
        this.directories = directories;
        this.found = homes.partitions();
        this.homes = homes;
    }

    /** Reads the checkpoints and durably takes the clean-stop markers. Opens no log yet. */
    public static LogStore open(Disk disk, List<Path> paths, int maxOpenSegments, InstantSource clock)
            throws IOException {
        var resources = new Resources(disk, clock, new OpenFiles(maxOpenSegments), new IndexCache());
        var directories = new ArrayList<LogDirectory>();
        for (Path path : paths) {
            directories.add(new LogDirectory(resources, path));
        }
        var homes = new Homes(directories);
        for (LogDirectory directory : directories) {
            for (TopicPartition partition : directory.survey()) {
                LogDirectory rival = homes.of(partition);
                homes.put(partition, rival == null ? directory : settleRivalry(partition, rival, directory));
            }
        }
        for (LogDirectory directory : directories) {
            directory.reportMissingFolders(homes);
        }
        return new LogStore(directories, homes);
    }

    /** The broker epoch of the last run if it stopped cleanly in every directory, else -1. */
    public long cleanStopEpoch() {
        long epoch = directories.get(0).cleanStopEpoch();
        return directories.stream().allMatch(directory -> directory.cleanStopEpoch() == epoch) ? epoch : -1;
    }

    /** The partitions that were on disk at the start. Each is to be recovered; several may be at once. */
    public List<TopicPartition> found() {
        return found;
    }

    public void recover(TopicPartition partition) throws IOException {
        synchronized (lockOf(partition)) {
            recovered(partition);
        }
    }

    /** Whether recovery, now or at an earlier start, found flushed data damaged, short or missing. */
    public boolean hasLostData() {
        return directories.stream().anyMatch(directory -> directory.markers().hasLostData());
    }

    /** For when the cluster has taken note of the loss. */
    public void forgetLostData() throws IOException {
        for (LogDirectory directory : directories) {
            if (directory.markers().hasLostData()) {
                // With the old flush points, the next start would find the same loss again.
                directory.checkpoint();
                directory.markers().forgetLoss();
            }
        }
    }

    /** The log directory that holds the partition, if one does. */
    public @Nullable Path directoryOf(TopicPartition partition) {
        LogDirectory home = homes.of(partition);
        return home == null ? null : home.path();
    }

    /** Those recovered or created, and not deleted. */
    public Set<TopicPartition> partitions() {
        var all = new TreeSet<TopicPartition>();
        directories.forEach(directory -> all.addAll(directory.logs().keySet()));
        return all;
    }

    /**
     * The partition's log, created if need be. A log left by another topic of the same name is deleted first.
     *
     * @param adoptUnidentified whether a log whose topic id is known nowhere is this topic's; if not it is set aside
     */
    public PartitionLog open(TopicPartition partition, UUID topicId, LogSettings settings, boolean adoptUnidentified)
            throws IOException {
        if (!partition.equals(TopicPartition.ofFolder(partition.toString()))) {
            throw new IllegalArgumentException("No folder can be named " + partition);
        }
        synchronized (lockOf(partition)) {
            PartitionLog log = recovered(partition);
            if (log != null && log.knownTopicId() == null) {
                LogDirectory home = requireNonNull(homes.of(partition));
                if (adoptUnidentified || home.mentions(partition, topicId)) {
                    home.adopt(partition, log, topicId);
                }
            }
            if (log == null || !topicId.equals(log.knownTopicId())) {
                delete(partition);
                log = create(partition, topicId);
            }
            log.configure(settings);
            return log;
        }
    }

    /** Does nothing if there is no such log. Needs no free space, and leases stay valid. */
    public void delete(TopicPartition partition) throws IOException {
        synchronized (lockOf(partition)) {
            PartitionLog log = recovered(partition);
            if (log == null) {
                return;
            }
            LogDirectory home = requireNonNull(homes.of(partition));
            try {
                home.remove(partition, log);
            } finally {
                if (!home.logs().containsKey(partition)) {
                    homes.remove(partition);
                }
            }
        }
    }

    /** Records the flush points and watermarks that have changed. Owners may keep appending. */
    public void checkpoint() throws IOException {
        runAll(directories.stream()
                .<IoTask>map(directory -> directory::checkpoint)
                .toList());
    }

    /**
     * Flushes and closes every log, whose owners have stopped.
     *
     * @param brokerEpoch what {@link #cleanStopEpoch} is to answer at the next start, if all goes well
     */
    public void close(long brokerEpoch) throws IOException {
        // A log that was not recovered is as the last run left it.
        boolean isClean = cleanStopEpoch() != -1 || partitions().containsAll(homes.partitions());
        var closings = new ArrayList<IoTask>();
        for (LogDirectory directory : directories) {
            new TreeMap<>(directory.logs()).values().forEach(log -> closings.add(log::close));
        }
        long epoch = -1;
        try {
            runAll(closings);
            epoch = isClean ? brokerEpoch : -1;
        } finally {
            for (LogDirectory directory : directories) {
                recordStop(directory, epoch);
            }
        }
    }

    private static void recordStop(LogDirectory directory, long brokerEpoch) {
        try {
            Checkpoint checkpoint = directory.checkpoint();
            if (brokerEpoch != -1) {
                directory.markers().writeCleanStop(brokerEpoch, checkpoint);
            }
        } catch (IOException e) {
            LOG.warn("Cannot record the stop, so the next start will treat it as a crash: {}", e.toString());
        }
    }

    private @Nullable PartitionLog recovered(TopicPartition partition) throws IOException {
        LogDirectory home = homes.of(partition);
        if (home == null) {
            return null;
        }
        PartitionLog log = home.logs().get(partition);
        return log != null ? log : home.recover(partition);
    }

    private PartitionLog create(TopicPartition partition, UUID topicId) throws IOException {
        try {
            return homes.putInEmptiest(partition).create(partition, topicId);
        } catch (IOException e) {
            homes.remove(partition);
            throw e;
        }
    }

    /** Deleting an empty log syncs nothing, so a power cut can bring it back beside its successor. */
    private static LogDirectory settleRivalry(TopicPartition partition, LogDirectory first, LogDirectory second)
            throws IOException {
        if (first.folderOf(partition).segmentOffsets().isEmpty()) {
            first.clearAway(partition);
            return second;
        }
        if (second.folderOf(partition).segmentOffsets().isEmpty()) {
            second.clearAway(partition);
            return first;
        }
        throw new IOException("Both " + first.folderOf(partition).path() + " and "
                + second.folderOf(partition).path() + " hold partition " + partition + ": move one of them away");
    }

    /** One failure does not keep the other tasks from running. */
    private static void runAll(List<IoTask> tasks) throws IOException {
        IOException first = null;
        for (IoTask task : tasks) {
            try {
                task.run();
            } catch (IOException e) {
                if (first == null) {
                    first = e;
                } else {
                    first.addSuppressed(e);
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }

    private Object lockOf(TopicPartition partition) {
        return locks.get(Math.floorMod(partition.hashCode(), LOCK_STRIPES));
    }
}
