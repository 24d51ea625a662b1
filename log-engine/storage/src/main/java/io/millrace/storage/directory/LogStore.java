package io.millrace.storage.directory;

import static java.util.Objects.requireNonNull;

import io.millrace.storage.LogDirCheckpoint;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DelayedDeletions;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.FreeSpaceGuard;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.LogDirSpace;
import io.millrace.storage.producer.ProducerMemory;
import io.millrace.storage.segment.IndexCache;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.LogSettings;
import io.millrace.storage.segment.OpenSegmentFiles;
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
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.LongConsumer;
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
    private final LogDirAssignments assignments;
    private final LogMoves moves;
    private final Map<PartitionLog, CompletableFuture<Void>> toSetAside = new ConcurrentHashMap<>();
    private final List<Object> locks =
            Stream.generate(Object::new).limit(LOCK_STRIPES).toList();

    private LogStore(
            Map<Path, DirectoryHealth> health,
            List<LogDirectory> directories,
            LogDirAssignments assignments,
            LogMoves moves) {
        this.moves = moves;
        this.health = health;
        this.directories = directories;
        this.found = assignments.partitions();
        this.assignments = assignments;
    }

    public static LogStore open(Disk disk, List<Path> paths, int maxOpenSegments, InstantSource clock)
            throws IOException {
        return open(disk, paths, Map.of(), maxOpenSegments, clock);
    }

    /**
     * Reads the checkpoints, and durably removes the clean shutdown files. Opens no log yet.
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

    public static LogStore open(
            Disk disk,
            List<Path> paths,
            Map<Path, String> unusable,
            int maxOpenSegments,
            InstantSource clock,
            long heapBytes)
            throws IOException {
        var openFiles = new OpenSegmentFiles(maxOpenSegments, heapBytes);
        var producerMemory = new ProducerMemory(heapBytes);
        var indexes = new IndexCache(heapBytes);
        var health = new LinkedHashMap<Path, DirectoryHealth>();
        var partitionsByDirectory = new LinkedHashMap<LogDirectory, List<TopicPartition>>();
        for (Path path : paths) {
            var own = new DirectoryHealth(disk, path);
            health.put(path, own);
            if (unusable.containsKey(path)) {
                own.fail(requireNonNull(unusable.get(path)));
            }
            unlessFailed(own, () -> {
                var space = new LogDirSpace(new FreeSpaceGuard(disk, path), new DelayedDeletions(disk, path, clock));
                var resources = new LogResources(disk, clock, openFiles, indexes, producerMemory, () -> space);
                var directory = new LogDirectory(resources, path, own);
                partitionsByDirectory.put(directory, directory.findPartitions());
            });
        }
        if (partitionsByDirectory.isEmpty()) {
            throw requireNonNull(health.get(paths.get(0))).failure().join();
        }
        boolean isComplete = partitionsByDirectory.size() == paths.size();
        Map<TopicPartition, Path> interrupted = new LogMoveRecovery(partitionsByDirectory, isComplete).run();
        LogDirAssignments assignments = assignDirectories(partitionsByDirectory, isComplete);
        List<LogDirectory> directories = List.copyOf(partitionsByDirectory.keySet());
        return new LogStore(
                health, directories, assignments, new LogMoves(directories, assignments, interrupted, clock));
    }

    /** How many partitions a log directory holds, whether or not their logs are open. */
    public int countIn(Path directory) {
        return assignments.countIn(directory);
    }

    public Disk disk() {
        return directories.get(0).disk();
    }

    /** Those that could be opened. */
    public int directoryCount() {
        return directories.size();
    }

    public LogMoves moves() {
        return moves;
    }

    /** New replicas go to these log directories only if all others have failed or are cordoned too (KIP-1066). */
    public void setCordoned(Set<Path> paths) {
        assignments.setCordoned(paths);
    }

    public boolean isCordoned(Path directory) {
        return assignments.isCordoned(directory);
    }

    /** The broker epoch of the last run if it shut down cleanly in every directory, else -1 (KIP-966). */
    public long cleanShutdownEpoch() {
        long epoch = directories.get(0).cleanShutdownEpoch();
        return directories.stream().allMatch(directory -> directory.cleanShutdownEpoch() == epoch) ? epoch : -1;
    }

    /** The partitions that were on disk at the start. Each is to be recovered; several may be at once. */
    public List<TopicPartition> found() {
        return found;
    }

    public void recover(TopicPartition partition) throws IOException {
        synchronized (lockOf(partition)) {
            LogDirectory logDir = assignments.of(partition);
            if (logDir != null) {
                unlessFailed(logDir.health(), () -> recovered(partition));
            }
        }
    }

    /** Whether a directory has failed, or recovery, now or at an earlier start, found flushed data damaged or gone. */
    public boolean hasLostData() {
        return hasFailedDirectory()
                || directories.stream()
                        .anyMatch(directory -> directory.shutdownFiles().hasLostData());
    }

    /** Whether recovery, now or at an earlier start, cut off a damaged tail, which may or may not have been synced. */
    public boolean hasTrimmedTail() {
        return directories.stream()
                .anyMatch(directory -> directory.shutdownFiles().hasTrimmed());
    }

    /** Clears both flags, once the controller knows of the loss. */
    public void forgetLostData() throws IOException {
        for (LogDirectory directory : online()) {
            if (directory.shutdownFiles().hasLostData()
                    || directory.shutdownFiles().hasTrimmed()) {
                // With the old flush points, the next start would find the same loss again.
                directory.checkpoint();
                directory.shutdownFiles().forgetLoss();
            }
        }
    }

    /** The log directory that holds the partition, if one does. */
    public @Nullable Path directoryOf(TopicPartition partition) {
        LogDirectory logDir = assignments.of(partition);
        return logDir == null ? null : logDir.path();
    }

    /** Those recovered or created, and not deleted. */
    public Set<TopicPartition> partitions() {
        var all = new TreeSet<TopicPartition>();
        directories.forEach(directory -> all.addAll(directory.logs().keySet()));
        return all;
    }

    /** The log that is open under this name, if any. Only its owner may use it. */
    public @Nullable PartitionLog find(TopicPartition partition) {
        LogDirectory logDir = assignments.of(partition);
        return logDir == null ? null : logDir.logs().get(partition);
    }

    /** Completes with the cause if that directory fails. */
    public CompletableFuture<IOException> failureOf(Path directory) {
        return requireNonNull(health.get(directory)).failure().copy();
    }

    /** Whether the partition's log is, or may be, in a directory that has failed. */
    public boolean isOffline(TopicPartition partition, UUID topicId) {
        return assignments.isOffline(partition, topicId);
    }

    /**
     * Call it at the start for each replica that is assigned to the broker. One that was not found is presumed offline
     * if a log directory could not be read.
     */
    public void expect(TopicPartition partition, UUID topicId) {
        if (directories.size() < health.size()) {
            assignments.presumeOfflineIfUnassigned(partition, topicId);
        }
    }

    /** Takes the partition's directory offline if this error shows that it has failed. Blocks. */
    public void checkDirectoryOf(TopicPartition partition, IOException error) {
        LogDirectory logDir = assignments.of(partition);
        if (logDir != null) {
            logDir.health().check(error);
        }
    }

    /** Takes the partition's directory offline. */
    public void failDirectoryOf(TopicPartition partition, String reason) {
        requireNonNull(assignments.of(partition)).health().fail(reason);
    }

    /**
     * The partition's log, created if need be. A log left by another topic of the same name is deleted first (KIP-516).
     * A log without a topic id is set aside, since it may belong to a deleted topic of that name.
     */
    public PartitionLog open(TopicPartition partition, UUID topicId, LogSettings settings) throws IOException {
        if (!partition.equals(TopicPartition.ofDirectory(partition.toString()))) {
            throw new IllegalArgumentException("No partition directory can be named " + partition);
        }
        synchronized (lockOf(partition)) {
            PartitionLog log = recovered(partition);
            if (isOffline(partition, topicId)) {
                throw new IOException("The log directory of " + partition + " has failed");
            }
            if (log != null && log.knownTopicId() == null) {
                LogDirectory logDir = requireNonNull(assignments.of(partition));
                if (topicId.equals(logDir.partitionDirectoryOf(partition).readTopicId())) {
                    logDir.adopt(partition, log, topicId);
                }
            }
            if (log == null || !topicId.equals(log.knownTopicId())) {
                LogDirectory logDir = assignments.of(partition);
                long usedOffset = logDir == null ? 0 : logDir.recordedEnd(partition, topicId);
                delete(partition);
                log = create(partition, topicId);
                if (usedOffset > 0) {
                    log.flags().setUsedOffset(usedOffset);
                }
            }
            log.configure(settings);
            moves.resume(partition, log);
            return log;
        }
    }

    /**
     * Has {@link #delete} keep the chosen logs as stray directories. Completes once it has done so for all, and never
     * if a log directory has failed, since that may hold more.
     *
     * @param isChosen gets each open log's name and topic id
     */
    public CompletableFuture<Void> setAsideOnDelete(BiPredicate<TopicPartition, UUID> isChosen) {
        for (LogDirectory directory : directories) {
            directory.logs().forEach((partition, log) -> {
                UUID topicId = log.knownTopicId();
                if (topicId != null && isChosen.test(partition, topicId)) {
                    toSetAside.putIfAbsent(log, new CompletableFuture<>());
                }
            });
        }
        return hasFailedDirectory()
                ? new CompletableFuture<>()
                : CompletableFuture.allOf(toSetAside.values().toArray(CompletableFuture<?>[]::new));
    }

    /** Does nothing if there is no such log. Needs no free space, and leases stay valid. */
    public void delete(TopicPartition partition) throws IOException {
        synchronized (lockOf(partition)) {
            moves.onDelete(partition);
            PartitionLog log = recovered(partition);
            if (log == null) {
                assignments.remove(partition);
                return;
            }
            LogDirectory logDir = requireNonNull(assignments.of(partition));
            try {
                logDir.remove(partition, log, toSetAside.containsKey(log));
                CompletableFuture<Void> setAside = toSetAside.remove(log);
                if (setAside != null && !logDir.health().hasFailed()) {
                    setAside.complete(null);
                }
            } finally {
                if (!logDir.logs().containsKey(partition)) {
                    assignments.remove(partition);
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

    /** See {@link DelayedDeletions#watch}. */
    public void watchDelayedDeletions(LongConsumer watcher) {
        directories.forEach(directory -> directory.delayedDeletions().watch(watcher));
    }

    /** Deletes the files that have waited out {@code file.delete.delay.ms}, as each checkpoint does too. */
    public void deleteDue() throws IOException {
        for (LogDirectory directory : online()) {
            directory.delayedDeletions().deleteDue();
        }
    }

    /** Records the flush points and high watermarks that have changed, and looks for failed directories. */
    public void checkpoint() throws IOException {
        runAll(directories.stream()
                .filter(directory -> !directory.health().check(null))
                .<IoTask>map(directory -> () -> unlessFailed(directory.health(), () -> {
                    directory.delayedDeletions().deleteDue(); // First, since a checkpoint needs free space.
                    directory.checkpoint();
                }))
                .toList());
    }

    /**
     * Flushes and closes every log, whose owners have stopped.
     *
     * @param brokerEpoch what {@link #cleanShutdownEpoch} is to answer at the next start, if all goes well
     */
    public void close(long brokerEpoch) throws IOException {
        // A log that was not recovered is as the last run left it.
        boolean isClean = cleanShutdownEpoch() != -1 || partitions().containsAll(assignments.partitions());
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
                directory.delayedDeletions().deleteAll();
                recordShutdown(directory, epoch);
            }
        }
    }

    private static LogDirAssignments assignDirectories(
            Map<LogDirectory, List<TopicPartition>> partitionsByDirectory, boolean isComplete) throws IOException {
        var assignments = new LogDirAssignments(partitionsByDirectory.keySet());
        for (var entry : partitionsByDirectory.entrySet()) {
            for (TopicPartition partition : entry.getValue()) {
                LogDirectory duplicate = assignments.of(partition);
                LogDirectory own = entry.getKey();
                assignments.put(
                        partition, duplicate == null ? own : DuplicateLogResolver.resolve(partition, duplicate, own));
            }
        }
        for (LogDirectory directory : partitionsByDirectory.keySet()) {
            directory.reportMissingDirectories(assignments, isComplete);
        }
        if (isComplete && partitionsByDirectory.size() > 1) {
            for (TopicPartition partition : assignments.partitions()) {
                requireNonNull(assignments.of(partition))
                        .partitionDirectoryOf(partition)
                        .stopSuperseding();
            }
        }
        return assignments;
    }

    private static void recordShutdown(LogDirectory directory, long brokerEpoch) {
        try {
            LogDirCheckpoint checkpoint = directory.checkpoint();
            if (brokerEpoch != -1) {
                directory.shutdownFiles().writeCleanShutdown(brokerEpoch, checkpoint);
            }
        } catch (IOException e) {
            LOG.warn("Cannot record the clean shutdown, so the next start will treat it as a crash: {}", e.toString());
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
        LogDirectory logDir = assignments.of(partition);
        if (logDir == null) {
            return null;
        }
        PartitionLog log = logDir.logs().get(partition);
        return log != null || logDir.health().hasFailed() ? log : logDir.recover(partition);
    }

    private PartitionLog create(TopicPartition partition, UUID topicId) throws IOException {
        LogDirectory preferred = assignments.putInPreferred(partition);
        LogDirectory logDir = preferred != null ? preferred : assignments.putInEmptiest(partition);
        PartitionLog log;
        try {
            log = logDir.create(partition, topicId, hasFailedDirectory());
        } catch (IOException e) {
            assignments.remove(partition);
            logDir.health().check(e);
            throw e;
        }
        log.flags().setPinned(preferred != null);
        return log;
    }

    /** Swallows an error that shows the log directory to have failed, since {@link DirectoryHealth} reports that. */
    private static void unlessFailed(DirectoryHealth health, IoTask task) throws IOException {
        try {
            if (!health.hasFailed()) {
                task.run();
            }
        } catch (IOException e) {
            if (!health.check(e)) {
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
