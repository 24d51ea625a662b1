package io.millrace.storage;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which log directory each partition lives in. Thread-safe. */
final class Homes {
    private final Map<TopicPartition, LogDirectory> byPartition = new HashMap<>();
    private final Map<LogDirectory, Integer> counts = new LinkedHashMap<>();

    Homes(List<LogDirectory> directories) {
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
    synchronized LogDirectory putInEmptiest(TopicPartition partition) {
        LogDirectory emptiest =
                Collections.min(counts.entrySet(), Map.Entry.comparingByValue()).getKey();
        put(partition, emptiest);
        return emptiest;
    }

    synchronized void remove(TopicPartition partition) {
        LogDirectory home = byPartition.remove(partition);
        if (home != null) {
            counts.merge(home, -1, Integer::sum);
        }
    }
}
