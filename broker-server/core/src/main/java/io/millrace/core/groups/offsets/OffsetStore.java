package io.millrace.core.groups.offsets;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.coordinator.CoordinatorLog;
import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.CoordinatorState;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.records.Marker;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The committed offsets of the groups of one {@code __consumer_offsets} partition. */
public final class OffsetStore {
    private static final Comparator<CommittedOffset> ORDER =
            Comparator.comparing(CommittedOffset::topic).thenComparingInt(CommittedOffset::partition);

    /** Heap for a group's list, and its entry in the map. */
    private static final int HEAP_BYTES_PER_GROUP = 100;

    private final CoordinatorLog log;

    /** Each list is sorted by topic and partition, and never empty. A map would take twice the memory. */
    private final Map<String, List<CommittedOffset>> byGroup = new HashMap<>();

    private final PendingOffsets pending;

    public OffsetStore(CoordinatorLog log) {
        this.log = log;
        this.pending = new PendingOffsets(log.memory()::add);
    }

    public Set<String> groupIds() {
        return Collections.unmodifiableSet(byGroup.keySet());
    }

    public List<CommittedOffset> of(String groupId) {
        return Collections.unmodifiableList(byGroup.getOrDefault(groupId, List.of()));
    }

    @Nullable
    CommittedOffset get(String groupId, TopicPartition partition) {
        List<CommittedOffset> offsets = byGroup.getOrDefault(groupId, List.of());
        int index = search(offsets, partition.topic(), partition.partition());
        return index < 0 ? null : offsets.get(index);
    }

    boolean isPending(String groupId, TopicPartition partition) {
        return pending.contains(groupId, partition);
    }

    /** The heap that committing these offsets would add. */
    long growthBy(String groupId, List<CommittedOffset> offsets, boolean inTransaction) {
        List<CommittedOffset> known = byGroup.getOrDefault(groupId, List.of());
        long bytes = known.isEmpty() && !offsets.isEmpty() ? heapBytesOf(groupId) : 0;
        for (CommittedOffset offset : offsets) {
            int index = inTransaction ? -1 : Collections.binarySearch(known, offset, ORDER);
            bytes += inTransaction
                    ? PendingOffsets.heapBytesOf(groupId, offset)
                    : offset.heapBytes() - (index < 0 ? 0 : known.get(index).heapBytes());
        }
        return bytes;
    }

    public void replay(String groupId, ByteBuffer restOfKey, byte @Nullable [] value, long producerId) {
        TopicPartition partition = OffsetRecords.partitionIn(restOfKey);
        if (value == null) {
            remove(groupId, partition);
        } else {
            apply(groupId, OffsetRecords.read(partition, value, log.image()), producerId);
        }
    }

    public void onMarker(Marker marker) {
        pending.end(marker, this::put);
    }

    Outcome<Done> commit(String groupId, List<CommittedOffset> offsets, ProducerIdentity producer) {
        Stream<CoordinatorRecord> records = offsets.stream().map(offset -> OffsetRecords.of(groupId, offset));
        Outcome<Done> written = Done.OK;
        if (producer.equals(ProducerIdentity.NONE)) {
            log.write(groupId, records);
        } else {
            written = log.writeInTransaction(groupId, producer.id(), producer.epoch(), records);
        }
        if (written.isOk()) {
            offsets.forEach(offset -> apply(groupId, offset, producer.id()));
        }
        return written;
    }

    /** Deletes the group's matching offsets, including those of open transactions. */
    public void delete(String groupId, Predicate<CommittedOffset> isUnwanted) {
        var unwanted = new LinkedHashSet<TopicPartition>();
        of(groupId).stream().filter(isUnwanted).forEach(offset -> unwanted.add(offset.name()));
        pending.forEach((owner, offset) -> {
            if (owner.equals(groupId) && isUnwanted.test(offset)) {
                unwanted.add(offset.name());
            }
        });
        delete(groupId, unwanted);
    }

    /** Skips offsets that an open transaction is about to replace. */
    void expire(String groupId, Predicate<CommittedOffset> isExpired) {
        delete(
                groupId,
                of(groupId).stream()
                        .filter(offset -> isExpired.test(offset) && !isPending(groupId, offset.name()))
                        .map(CommittedOffset::name)
                        .collect(Collectors.toSet()));
    }

    /**
     * Compares topic ids, so a new topic of the same name inherits no offsets, whichever broker was the coordinator
     * then.
     */
    public void deleteOffsetsOfDeletedTopics() {
        ClusterImage image = log.image();
        Predicate<CommittedOffset> isOrphan = offset -> image.topic(offset.topicId()) == null;
        var affected = new HashSet<String>();
        byGroup.forEach(
                (groupId, offsets) -> offsets.stream().filter(isOrphan).limit(1).forEach(any -> affected.add(groupId)));
        pending.forEach((groupId, offset) -> {
            if (isOrphan.test(offset)) {
                affected.add(groupId);
            }
        });
        affected.forEach(groupId -> delete(groupId, isOrphan));
    }

    private void delete(String groupId, Set<TopicPartition> partitions) {
        if (partitions.isEmpty()) {
            return;
        }
        log.write(
                groupId,
                partitions.stream().map(each -> CoordinatorRecord.tombstone(OffsetRecords.key(groupId, each))));
        partitions.forEach(each -> pending.supersede(groupId, each));
        byGroup.computeIfPresent(groupId, (id, offsets) -> {
            offsets.stream()
                    .filter(offset -> partitions.contains(offset.name()))
                    .forEach(offset -> log.memory().add(-offset.heapBytes()));
            offsets.removeIf(offset -> partitions.contains(offset.name()));
            return unlessEmpty(id, offsets);
        });
    }

    private void apply(String groupId, CommittedOffset offset, long producerId) {
        if (producerId == CoordinatorState.NO_TRANSACTION) {
            pending.supersede(groupId, offset.name());
            put(groupId, offset);
        } else {
            pending.add(producerId, groupId, offset);
        }
    }

    private void put(String groupId, CommittedOffset offset) {
        List<CommittedOffset> offsets = byGroup.computeIfAbsent(groupId, absent -> {
            log.memory().add(heapBytesOf(groupId));
            return new ArrayList<>(1);
        });
        int index = search(offsets, offset.topic(), offset.partition());
        if (index >= 0) {
            log.memory().add(offset.heapBytes() - offsets.set(index, offset).heapBytes());
        } else {
            log.memory().add(offset.heapBytes());
            offsets.add(-index - 1, offset);
        }
    }

    private void remove(String groupId, TopicPartition partition) {
        pending.supersede(groupId, partition);
        byGroup.computeIfPresent(groupId, (id, offsets) -> {
            int index = search(offsets, partition.topic(), partition.partition());
            if (index >= 0) {
                log.memory().add(-offsets.remove(index).heapBytes());
            }
            return unlessEmpty(id, offsets);
        });
    }

    private @Nullable List<CommittedOffset> unlessEmpty(String groupId, List<CommittedOffset> offsets) {
        if (!offsets.isEmpty()) {
            return offsets;
        }
        log.memory().add(-heapBytesOf(groupId));
        return null;
    }

    private static long heapBytesOf(String groupId) {
        return HEAP_BYTES_PER_GROUP + CoordinatorMemory.sizeOf(groupId);
    }

    private static int search(List<CommittedOffset> offsets, String topic, int partition) {
        return Collections.binarySearch(
                offsets, new CommittedOffset(topic, Uuids.ZERO, partition, 0, 0, "", 0, 0), ORDER);
    }
}
