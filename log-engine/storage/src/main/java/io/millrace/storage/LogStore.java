package io.millrace.storage;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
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

    /** Of every directory, also those that could not be opened. */
    private final Map<Path, DirectoryHealth> health;

    private final List<LogDirectory> directories;
    private final List<TopicPartition> found;
    private final Homes homes;
    private final List<Object> locks =
            Stream.generate(Object::new).limit(LOCK_STRIPES).toList();

    private LogStore(Map<Path, DirectoryHealth> health, List<LogDirectory> directories, Homes homes) {
        this.health = health;
        this.directories = directories;
        this.found = homes.partitions();
        this.homes = homes;
    }

    public static LogStore open(Disk disk, List<Path> paths, int maxOpenSegments, InstantSource clock)
            throws IOException {
        return open(disk, paths, Map.of(), maxOpenSegments, clock);
    }

    /**
     * Reads the checkpoints and durably takes the clean-stop markers. Opens no log yet.
     *
     * @param unusable the directories that the caller could not lock, and why
     */
    public static LogStore open(
            Disk disk, List<Path> paths, Map<Path, String> unusable, int maxOpenSegments, InstantSource clock)
            throws IOException {
        return open(
                disk,
                paths,
                unusable,
                maxOpenSegments,
                clock,
                Runtime.getRuntime().maxMemory());
    }

    static LogStore open(
            Disk disk,
            List<Path> paths,
            Map<Path, String> unusable,
            int maxOpenSegments,
            InstantSource clock,
            long heapBytes)
            throws IOException {
        var openFiles = new OpenFiles(maxOpenSegments, heapBytes);
        var producerMemory = new ProducerMemory(heapBytes);
        var indexes = new IndexCache();
        var health = new LinkedHashMap<Path, DirectoryHealth>();
        var surveys = new LinkedHashMap<LogDirectory, List<TopicPartition>>();
        for (Path path : paths) {
            var own = new DirectoryHealth(disk, path);
            health.put(path, own);
            if (unusable.containsKey(path)) {
                own.fail(requireNonNull(unusable.get(path)));
            }
            unlessFailed(own, () -> {
                var resources =
                        new Resources(disk, clock, openFiles, indexes, producerMemory, new Headroom(disk, path));
                var directory = new LogDirectory(resources, path, own);
                surveys.put(directory, directory.survey());
            });
        }
        if (surveys.isEmpty()) {
            throw requireNonNull(health.get(paths.get(0))).failure().join();
        }
        return new LogStore(health, List.copyOf(surveys.keySet()), settle(surveys, surveys.size() == paths.size()));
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
            LogDirectory home = homes.of(partition);
            if (home != null) {
                unlessFailed(home.health(), () -> recovered(partition));
            }
        }
    }

    /** Whether a directory has failed, or recovery, now or at an earlier start, found flushed data damaged or gone. */
    public boolean hasLostData() {
        return hasFailedDirectory()
                || directories.stream()
                        .anyMatch(directory -> directory.markers().hasLostData());
    }

    /** Whether recovery, now or at an earlier start, cut off a damaged tail, which may or may not have been synced. */
    public boolean hasTrimmedTail() {
        return directories.stream().anyMatch(directory -> directory.markers().hasTrimmed());
    }

    /** For when the cluster has taken note of the loss. */
    public void forgetLostData() throws IOException {
        for (LogDirectory directory : online()) {
            if (directory.markers().hasLostData() || directory.markers().hasTrimmed()) {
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

    /** The log that is open under this name, if any. Only its owner may use it. */
    public @Nullable PartitionLog find(TopicPartition partition) {
        LogDirectory home = homes.of(partition);
        return home == null ? null : home.logs().get(partition);
    }

    /** Completes with the cause if that directory fails. */
    public CompletableFuture<IOException> failureOf(Path directory) {
        return requireNonNull(health.get(directory)).failure().copy();
    }

    /** Whether the partition's log is, or may be, in a directory that has failed. */
    public boolean isOffline(TopicPartition partition, UUID topicId) {
        return homes.isOffline(partition, topicId);
    }

    /** For each replica that the broker has at its start: one that was not found may be where nobody could look. */
    public void expect(TopicPartition partition, UUID topicId) {
        if (directories.size() < health.size()) {
            homes.presumeIfHomeless(partition, topicId);
        }
    }

    /** Takes the partition's directory offline if this error shows that it has failed. Blocks. */
    public void examine(TopicPartition partition, IOException error) {
        LogDirectory home = homes.of(partition);
        if (home != null) {
            home.health().examine(error);
        }
    }

    /** Takes the partition's directory offline. */
    public void condemn(TopicPartition partition, String reason) {
        requireNonNull(homes.of(partition)).health().fail(reason);
    }

    /**
     * The partition's log, created if need be. A log left by another topic of the same name is deleted first, and
     * one whose topic cannot be told is set aside, since it may be a deleted namesake's.
     */
    public PartitionLog open(TopicPartition partition, UUID topicId, LogSettings settings) throws IOException {
        if (!partition.equals(TopicPartition.ofFolder(partition.toString()))) {
            throw new IllegalArgumentException("No folder can be named " + partition);
        }
        synchronized (lockOf(partition)) {
            PartitionLog log = recovered(partition);
            if (isOffline(partition, topicId)) {
                throw new IOException("The log directory of " + partition + " has failed");
            }
            if (log != null && log.knownTopicId() == null) {
                LogDirectory home = requireNonNull(homes.of(partition));
                if (topicId.equals(home.folderOf(partition).readTopicId())) {
                    home.adopt(partition, log, topicId);
                }
            }
            if (log == null || !topicId.equals(log.knownTopicId())) {
                LogDirectory home = homes.of(partition);
                long usedOffset = home == null ? 0 : home.recordedEnd(partition, topicId);
                delete(partition);
                log = create(partition, topicId);
                if (usedOffset > 0) {
                    log.flags().setUsedOffset(usedOffset);
                }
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
                homes.remove(partition);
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

    /** The newest that any directory holds. Blocks. */
    public ScrubProgress readScrubProgress() {
        return online().stream()
                .map(directory -> ScrubProgress.read(directory.disk(), directory.path()))
                .reduce(ScrubProgress.NONE, ScrubProgress::later);
    }

    /** Blocks, but does not sync: losing it only costs reading some logs again. */
    public void saveScrubProgress(ScrubProgress progress) throws IOException {
        for (LogDirectory directory : online().stream().limit(1).toList()) {
            progress.write(directory.disk(), directory.path());
        }
    }

    /** Records the flush points and watermarks that have changed, and looks for failed directories. */
    public void checkpoint() throws IOException {
        runAll(directories.stream()
                .filter(directory -> !directory.health().examine(null))
                .<IoTask>map(directory -> () -> unlessFailed(directory.health(), directory::checkpoint))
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
            for (PartitionLog log : new TreeMap<>(directory.logs()).values()) {
                closings.add(directory.health().hasFailed() ? () -> log.abandon("it is closed") : log::close);
            }
        }
        long epoch = -1;
        try {
            runAll(closings);
            epoch = isClean ? brokerEpoch : -1;
        } finally {
            for (LogDirectory directory : online()) {
                recordStop(directory, epoch);
            }
        }
    }

    private static Homes settle(Map<LogDirectory, List<TopicPartition>> surveys, boolean isComplete)
            throws IOException {
        var homes = new Homes(surveys.keySet());
        for (var survey : surveys.entrySet()) {
            for (TopicPartition partition : survey.getValue()) {
                LogDirectory rival = homes.of(partition);
                LogDirectory own = survey.getKey();
                homes.put(partition, rival == null ? own : Rivalry.settle(partition, rival, own));
            }
        }
        for (LogDirectory directory : surveys.keySet()) {
            directory.reportMissingFolders(homes, isComplete);
        }
        if (isComplete && surveys.size() > 1) {
            for (TopicPartition partition : homes.partitions()) {
                requireNonNull(homes.of(partition)).folderOf(partition).stopSuperseding();
            }
        }
        return homes;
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

    private boolean hasFailedDirectory() {
        return online().size() < health.size();
    }

    private List<LogDirectory> online() {
        return directories.stream()
                .filter(directory -> !directory.health().hasFailed())
                .toList();
    }

    private @Nullable PartitionLog recovered(TopicPartition partition) throws IOException {
        LogDirectory home = homes.of(partition);
        if (home == null) {
            return null;
        }
        PartitionLog log = home.logs().get(partition);
        return log != null || home.health().hasFailed() ? log : home.recover(partition);
    }

    private PartitionLog create(TopicPartition partition, UUID topicId) throws IOException {
        LogDirectory home = homes.putInEmptiest(partition);
        try {
            return home.create(partition, topicId, hasFailedDirectory());
        } catch (IOException e) {
            homes.remove(partition);
            home.health().examine(e);
            throw e;
        }
    }

    /** The failure of the directory is no failure of the task: its health has told of it. */
    private static void unlessFailed(DirectoryHealth health, IoTask task) throws IOException {
        try {
            if (!health.hasFailed()) {
                task.run();
            }
        } catch (IOException e) {
            if (!health.examine(e)) {
                throw e;
            }
        }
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
