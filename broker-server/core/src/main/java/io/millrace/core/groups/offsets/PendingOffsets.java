package io.millrace.core.groups.offsets;

import static java.util.Objects.requireNonNullElse;

import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.LongConsumer;

/**
 * Offsets that were committed in open transactions. Of two commits for a partition, the later in the log wins,
 * whichever transaction ends first, because compaction keeps that one.
 */
final class PendingOffsets {
    /** Heap for the map entries, keys and lists around one offset. */
    private static final int HEAP_BYTES = 256;

    private record Key(String groupId, TopicPartition partition) {}

    private record Pending(long producerId, CommittedOffset offset) {}

    /** Each list is in the order of the log, with at most one commit for each producer id. */
    private final Map<Key, List<Pending>> byKey = new HashMap<>();

    /** For each producer id, its keys and the heap that is counted for each until the transaction ends. */
    private final Map<Long, Map<Key, Long>> byProducer = new HashMap<>();

    private final LongConsumer onHeapChange;

    PendingOffsets(LongConsumer onHeapChange) {
        this.onHeapChange = onHeapChange;
    }

    static long heapBytesOf(String groupId, CommittedOffset offset) {
        return HEAP_BYTES + CoordinatorMemory.sizeOf(groupId) + offset.heapBytes();
    }

    boolean contains(String groupId, TopicPartition partition) {
        return !byKey.isEmpty() && byKey.containsKey(new Key(groupId, partition));
    }

    void forEach(BiConsumer<String, CommittedOffset> action) {
        byKey.forEach((key, commits) -> commits.forEach(pending -> action.accept(key.groupId, pending.offset)));
    }

    void add(long producerId, String groupId, CommittedOffset offset) {
        var key = new Key(groupId, offset.name());
        List<Pending> commits = byKey.computeIfAbsent(key, absent -> new ArrayList<>(1));
        commits.removeIf(earlier -> earlier.producerId == producerId);
        commits.add(new Pending(producerId, offset));
        long bytes = heapBytesOf(groupId, offset);
        Long before = byProducer
                .computeIfAbsent(producerId, absent -> new HashMap<>())
                .put(key, bytes);
        onHeapChange.accept(bytes - requireNonNullElse(before, 0L));
    }

    /** Drops the pending commits, since a later record outside any transaction overrides them. */
    void supersede(String groupId, TopicPartition partition) {
        if (!byKey.isEmpty()) {
            byKey.remove(new Key(groupId, partition));
        }
    }

    void end(Marker marker, BiConsumer<String, CommittedOffset> onCommitted) {
        Map<Key, Long> ended = requireNonNullElse(byProducer.remove(marker.producerId()), Map.of());
        ended.values().forEach(bytes -> onHeapChange.accept(-bytes));
        for (Key key : ended.keySet()) {
            List<Pending> commits = byKey.getOrDefault(key, List.of());
            int own = commits.stream().map(Pending::producerId).toList().indexOf(marker.producerId());
            if (own >= 0) {
                if (marker.commit()) {
                    onCommitted.accept(key.groupId, commits.get(own).offset);
                }
                commits.subList(marker.commit() ? 0 : own, own + 1).clear();
                if (commits.isEmpty()) {
                    byKey.remove(key);
                }
            }
        }
    }
}
