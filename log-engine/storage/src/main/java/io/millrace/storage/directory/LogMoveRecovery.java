package io.millrace.storage.directory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.PartitionDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** At the start, completes each {@link LogMove} that had committed, and removes what the others left behind. */
final class LogMoveRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(LogMoveRecovery.class);
    private static final Pattern NAME =
            Pattern.compile("(([0-9a-f-]{36}-[0-9]+)\\.[0-9-]+)(\\" + LogMove.FUTURE + "|\\" + LogMove.MOVED + ")");

    private final Map<LogDirectory, List<TopicPartition>> found;
    private final boolean isComplete;

    /** A {@code .future} or {@code .moved} directory. The stem names the topic id and the partition. */
    private record Remnant(LogDirectory logDir, Path path, String stem) {}

    /**
     * @param found the partitions of each log directory; those whose move is completed are added
     * @param isComplete whether every log directory could be read
     */
    LogMoveRecovery(Map<LogDirectory, List<TopicPartition>> found, boolean isComplete) {
        this.found = found;
        this.isComplete = isComplete;
    }

    /** Returns the targets of the moves that are to begin again. */
    Map<TopicPartition, Path> run() throws IOException {
        Map<String, Remnant> futures = remnants(LogMove.FUTURE);
        Map<String, Remnant> sources = remnants(LogMove.MOVED);
        for (var source : sources.entrySet()) {
            Remnant future = futures.get(source.getKey());
            if (future != null) {
                promote(future, source.getValue());
                futures.remove(source.getKey());
            }
        }
        var interrupted = new HashMap<TopicPartition, Path>();
        if (futures.isEmpty() && sources.isEmpty()) {
            return interrupted;
        }
        Set<String> live = liveStems();
        for (Remnant future : futures.values()) {
            TopicPartition partition = partitionOf(future);
            if (partition != null && live.contains(future.stem())) {
                interrupted.put(partition, future.logDir().path());
            }
            // Without its name, the future replica had barely begun, or was cancelled.
            dispose(future, partition == null || live.contains(future.stem()));
        }
        for (Remnant source : sources.values()) {
            dispose(source, live.contains(source.stem()));
        }
        return interrupted;
    }

    /** By the part of the name that both directories of a move share. */
    private Map<String, Remnant> remnants(String suffix) throws IOException {
        var remnants = new TreeMap<String, Remnant>();
        for (LogDirectory logDir : found.keySet()) {
            for (String name : logDir.disk().list(logDir.path())) {
                Matcher parts = NAME.matcher(name);
                if (name.endsWith(suffix) && parts.matches()) {
                    remnants.put(
                            parts.group(1), new Remnant(logDir, logDir.path().resolve(name), parts.group(2)));
                }
            }
        }
        return remnants;
    }

    private void promote(Remnant future, Remnant source) throws IOException {
        LogDirectory target = future.logDir();
        TopicPartition partition = partitionOf(future);
        if (partition == null) {
            // Otherwise it would pass for a cancelled move, and be deleted.
            throw new IOException(future.path() + " holds a partition, but its file " + PartitionDirectory.FUTURE_NAME
                    + " is damaged: rename the directory to <topic>-<partition>");
        }
        Path home = target.partitionDirectoryOf(partition).path();
        if (target.disk().exists(home)) {
            // The replica was created again while the source was offline.
            target.setAside(future.path(), future.stem());
            return;
        }
        LOG.info("Completing the move of {} to {}", partition, target.path());
        target.disk().move(future.path(), home);
        target.disk().sync(target.path());
        target.disk().delete(home.resolve(PartitionDirectory.FUTURE_NAME));
        target.inheritFrom(source.logDir(), partition);
        requireNonNull(found.get(target)).add(partition);
    }

    /** A remnant whose log is nowhere may hold its last records, or its log may be in a directory that cannot be read. */
    private void dispose(Remnant remnant, boolean isRedundant) throws IOException {
        if (isRedundant) {
            remnant.logDir().deletedDirs().deleteNow(remnant.path());
        } else if (isComplete) {
            remnant.logDir().setAside(remnant.path(), remnant.stem());
        }
    }

    private Set<String> liveStems() throws IOException {
        var stems = new HashSet<String>();
        for (var entry : found.entrySet()) {
            for (TopicPartition partition : entry.getValue()) {
                UUID topicId = entry.getKey().partitionDirectoryOf(partition).readTopicId();
                if (topicId != null) {
                    stems.add(DeletedDirs.stem(topicId, partition));
                }
            }
        }
        return stems;
    }

    private static @Nullable TopicPartition partitionOf(Remnant future) throws IOException {
        Disk disk = future.logDir().disk();
        Path file = future.path().resolve(PartitionDirectory.FUTURE_NAME);
        return disk.exists(file) ? TopicPartition.ofDirectory(new String(disk.read(file), UTF_8)) : null;
    }
}
