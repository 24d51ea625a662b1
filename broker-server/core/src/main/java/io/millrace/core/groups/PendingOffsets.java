package io.millrace.core.groups;

import static java.util.Objects.requireNonNullElse;

import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Offsets in open transactions. Of two commits for a partition, the later in the log wins, whichever transaction ends
 * first: that is the one that compaction keeps.
 */
final class PendingOffsets {
    private record Key(String groupId, TopicPartition partition) {}

    private record Pending(long producerId, CommittedOffset offset) {}

    /** In the order of the log, with at most one for each producer. */
    private final Map<Key, List<Pending>> byKey = new HashMap<>();

    private final Map<Long, Set<Key>> byProducer = new HashMap<>();

    boolean contains(String groupId, TopicPartition partition) {
        return !byKey.isEmpty() && byKey.containsKey(new Key(groupId, partition));
    }

    void forEach(BiConsumer<String, CommittedOffset> action) {
        byKey.forEach((key, line) -> line.forEach(pending -> action.accept(key.groupId, pending.offset)));
    }

    void add(long producerId, String groupId, CommittedOffset offset) {
        var key = new Key(groupId, offset.name());
        List<Pending> line = byKey.computeIfAbsent(key, absent -> new ArrayList<>(1));
        line.removeIf(earlier -> earlier.producerId == producerId);
        line.add(new Pending(producerId, offset));
        byProducer.computeIfAbsent(producerId, absent -> new HashSet<>()).add(key);
    }

    /** A record outside any transaction has come after them. */
    void supersede(String groupId, TopicPartition partition) {
        if (!byKey.isEmpty()) {
            byKey.remove(new Key(groupId, partition));
        }
    }

    void end(Marker marker, BiConsumer<String, CommittedOffset> onCommitted) {
        for (Key key : requireNonNullElse(byProducer.remove(marker.producerId()), Set.<Key>of())) {
            List<Pending> line = byKey.getOrDefault(key, List.of());
            int own = line.stream().map(Pending::producerId).toList().indexOf(marker.producerId());
            if (own >= 0) {
                if (marker.commit()) {
                    onCommitted.accept(key.groupId, line.get(own).offset);
                }
                line.subList(marker.commit() ? 0 : own, own + 1).clear();
                if (line.isEmpty()) {
                    byKey.remove(key);
                }
            }
        }
    }
}
