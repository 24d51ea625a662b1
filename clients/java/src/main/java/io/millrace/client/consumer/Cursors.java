package io.millrace.client.consumer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterLink;
import io.millrace.v1.TopicLeaders;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The partitions that a consumer reads. Belongs to the polling thread. */
final class Cursors {
    private final ClusterLink link;
    private final Map<TopicPartition, Cursor> all = new HashMap<>();
    private final Set<Cursor> unplaced = new LinkedHashSet<>();

    /** Those that have a chunk and are not paused, in the order in which they are read. */
    private final Set<Cursor> readable = new LinkedHashSet<>();

    private final Map<Cursor, MillraceException> faults = new LinkedHashMap<>();
    private boolean haveChanged;

    Cursors(ClusterLink link) {
        this.link = link;
    }

    Collection<Cursor> all() {
        return all.values();
    }

    Set<TopicPartition> partitions() {
        return Collections.unmodifiableSet(new TreeSet<>(all.keySet()));
    }

    List<Cursor> unplaced() {
        return List.copyOf(unplaced);
    }

    boolean areAllPlaced() {
        return unplaced.isEmpty();
    }

    @Nullable
    Cursor firstReadable() {
        return readable.isEmpty() ? null : readable.iterator().next();
    }

    @Nullable
    Cursor find(TopicPartition partition) {
        return all.get(partition);
    }

    Cursor get(TopicPartition partition) {
        Cursor cursor = all.get(partition);
        if (cursor == null) {
            throw new IllegalStateException(partition + " is not assigned to this consumer");
        }
        return cursor;
    }

    /** The values are the topic ids that a group has named, or else empty. */
    void add(Map<TopicPartition, String> partitions) {
        partitions.forEach((partition, topicId) -> {
            var cursor = new Cursor(partition, topicId);
            all.put(partition, cursor);
            moveTo(cursor, Origin.Fixed.COMMITTED);
        });
        link.watch(topicsOf(partitions.keySet()));
    }

    void remove(Set<TopicPartition> partitions) {
        for (TopicPartition partition : partitions) {
            Cursor cursor = requireNonNull(all.remove(partition));
            unplaced.remove(cursor);
            rewind(cursor);
        }
        Set<String> unread = topicsOf(partitions);
        unread.removeAll(topicsOf(all.keySet()));
        link.unwatch(unread);
    }

    void moveTo(Cursor cursor, Origin origin) {
        rewind(cursor);
        cursor.origin = origin;
        cursor.lookup = null;
        unplaced.add(cursor);
    }

    void moveTo(Cursor cursor, OffsetAndMetadata position) {
        rewind(cursor);
        cursor.origin = null;
        cursor.lookup = null;
        cursor.offset = position.offset();
        cursor.lastEpoch = position.leaderEpoch();
        unplaced.remove(cursor);
    }

    /** Forgets what has been fetched beyond the position. */
    void rewind(Cursor cursor) {
        finishChunk(cursor);
        detach(cursor);
        faults.remove(cursor);
    }

    /** Has a poll throw this, once. What failed is tried again, and fails again unless the application moves on. */
    void fail(Cursor cursor, MillraceException failure) {
        faults.put(cursor, failure);
    }

    void throwFirstFault() {
        if (!faults.isEmpty()) {
            faults.keySet().stream()
                    .filter(cursor -> !cursor.isPaused)
                    .findFirst()
                    .ifPresent(this::throwFaultOf);
        }
    }

    void throwFaultOf(Cursor cursor) {
        MillraceException failure = faults.remove(cursor);
        if (failure != null) {
            throw failure;
        }
    }

    /** What its stream still brings for it is ignored. */
    void detach(Cursor cursor) {
        cursor.stream = null;
        haveChanged = true;
    }

    void give(Cursor cursor, Chunk chunk) {
        cursor.chunk = chunk;
        if (!cursor.isPaused) {
            readable.add(cursor);
        }
    }

    void finishChunk(Cursor cursor) {
        cursor.dropChunk();
        readable.remove(cursor);
    }

    void setPaused(Cursor cursor, boolean isPaused) {
        cursor.isPaused = isPaused;
        haveChanged |= !isPaused && cursor.stream == null;
        if (isPaused) {
            readable.remove(cursor);
        } else if (cursor.chunk != null) {
            readable.add(cursor);
        }
    }

    /** Whether any has left its stream, or wants one, since the last call. */
    boolean takeChange() {
        boolean had = haveChanged;
        haveChanged = false;
        return had;
    }

    /** Leaves out topics that have been deleted, whose offsets would mislead the readers of a namesake. */
    Map<TopicPartition, OffsetAndMetadata> positions() {
        Map<String, TopicLeaders> topics = link.view().topics();
        var positions = new HashMap<TopicPartition, OffsetAndMetadata>();
        for (Cursor cursor : all.values()) {
            TopicLeaders topic = topics.get(cursor.partition.topic());
            boolean isGone = topic != null && !cursor.topicId.isEmpty() && !cursor.topicId.equals(topic.getTopicId());
            if (cursor.origin == null && !isGone) {
                positions.put(cursor.partition, cursor.position());
            }
        }
        return positions;
    }

    private static Set<String> topicsOf(Set<TopicPartition> partitions) {
        return partitions.stream().map(TopicPartition::topic).collect(Collectors.toCollection(HashSet::new));
    }
}
