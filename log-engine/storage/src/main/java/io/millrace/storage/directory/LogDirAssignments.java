package io.millrace.storage.directory;

import static java.util.Map.entry;

import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Which log directory each partition lives in. Thread-safe. */
final class LogDirAssignments {
    private final Map<TopicPartition, LogDirectory> byPartition = new HashMap<>();
    private final Map<LogDirectory, Integer> counts = new LinkedHashMap<>();

    /** The partitions, with their topic ids, that are presumed to be in a log directory that could not be read. */
    private final Map<TopicPartition, UUID> presumed = new HashMap<>();

    LogDirAssignments(Collection<LogDirectory> directories) {
        directories.forEach(directory -> counts.put(directory, 0));
    }

    synchronized @Nullable LogDirectory of(TopicPartition partition) {
        return byPartition.get(partition);
    }

    synchronized List<TopicPartition> partitions() {
        return byPartition.keySet().stream().sorted().toList();
    }

    synchronized void put(TopicPartition partition, LogDirectory directory) {
        remove(partition);
        byPartition.put(partition, directory);
        counts.merge(directory, 1, Integer::sum);
    }

    /** Counts the partition at once, so that those created in parallel spread out too. */
    synchronized LogDirectory putInEmptiest(TopicPartition partition) throws IOException {
        LogDirectory emptiest = counts.entrySet().stream()
                .filter(entry -> !entry.getKey().health().hasFailed())
                .min(Map.Entry.comparingByValue())
                .orElseThrow(() -> new IOException("Every log directory has failed"))
                .getKey();
        put(partition, emptiest);
        return emptiest;
    }

    synchronized void remove(TopicPartition partition) {
        presumed.remove(partition);
        LogDirectory assigned = byPartition.remove(partition);
        if (assigned != null) {
            counts.merge(assigned, -1, Integer::sum);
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
