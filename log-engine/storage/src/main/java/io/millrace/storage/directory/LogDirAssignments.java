package io.millrace.storage.directory;

import static java.util.Map.entry;

import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Which log directory each partition lives in. Thread-safe. */
final class LogDirAssignments {
    private static final int MAX_PREFERRED = 50_000;

    /** The log directories that were asked for replicas which are yet to arrive, the oldest request first. */
    private final Map<TopicPartition, LogDirectory> preferred = new LinkedHashMap<>();

    private Set<Path> cordoned = Set.of();
    private final Map<TopicPartition, LogDirectory> byPartition = new ConcurrentHashMap<>();
    private final Map<LogDirectory, Integer> counts = new LinkedHashMap<>();

    /** The partitions, with their topic ids, that are presumed to be in a log directory that could not be read. */
    private final Map<TopicPartition, UUID> presumed = new HashMap<>();

    LogDirAssignments(Collection<LogDirectory> directories) {
        directories.forEach(directory -> counts.put(directory, 0));
    }

    /** Takes no lock, since shards ask. */
    @Nullable
    LogDirectory of(TopicPartition partition) {
        return byPartition.get(partition);
    }

    synchronized List<TopicPartition> partitions() {
        return byPartition.keySet().stream().sorted().toList();
    }

    synchronized void put(TopicPartition partition, LogDirectory directory) {
        presumed.remove(partition);
        uncount(byPartition.put(partition, directory));
        counts.merge(directory, 1, Integer::sum);
    }

    synchronized int countIn(Path path) {
        return counts.entrySet().stream()
                .filter(entry -> entry.getKey().path().equals(path))
                .mapToInt(Map.Entry::getValue)
                .sum();
    }

    synchronized void setCordoned(Set<Path> paths) {
        cordoned = Set.copyOf(paths);
    }

    synchronized boolean isCordoned(Path path) {
        return cordoned.contains(path);
    }

    synchronized void prefer(TopicPartition partition, LogDirectory directory) {
        preferred.put(partition, directory);
        if (preferred.size() > MAX_PREFERRED) {
            preferred.remove(preferred.keySet().iterator().next());
        }
    }

    /** Puts a new partition in the log directory that was asked for. Null if none was, or that one takes no replica. */
    synchronized @Nullable LogDirectory putInPreferred(TopicPartition partition) {
        LogDirectory wanted = preferred.remove(partition);
        if (wanted == null || wanted.health().hasFailed() || isCordoned(wanted.path())) {
            return null;
        }
        put(partition, wanted);
        return wanted;
    }

    /** Counts the partition at once, so that those created in parallel spread out too. A cordoned directory is taken only if there is no other, since the controller has assigned the replica already. */
    synchronized LogDirectory putInEmptiest(TopicPartition partition) throws IOException {
        LogDirectory emptiest = counts.entrySet().stream()
                .filter(entry -> !entry.getKey().health().hasFailed())
                .min(Comparator.comparing((Map.Entry<LogDirectory, Integer> entry) ->
                                isCordoned(entry.getKey().path()))
                        .thenComparing(Map.Entry::getValue))
                .orElseThrow(() -> new IOException("Every log directory has failed"))
                .getKey();
        put(partition, emptiest);
        return emptiest;
    }

    synchronized void remove(TopicPartition partition) {
        presumed.remove(partition);
        uncount(byPartition.remove(partition));
    }

    private void uncount(@Nullable LogDirectory former) {
        if (former != null) {
            counts.merge(former, -1, Integer::sum);
        }
    }

    synchronized void presumeOfflineIfUnassigned(TopicPartition partition, UUID topicId) {
        if (!byPartition.containsKey(partition)) {
            presumed.put(partition, topicId);
        }
    }

    synchronized boolean isOffline(TopicPartition partition, UUID topicId) {
        LogDirectory assigned = byPartition.get(partition);
        if (assigned == null || !assigned.health().hasFailed()) {
            return topicId.equals(presumed.get(partition));
        }
        PartitionLog log = assigned.logs().get(partition);
        return log == null || log.knownTopicId() == null || topicId.equals(log.knownTopicId());
    }
}
