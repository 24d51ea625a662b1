package io.millrace.core.groups.offsets;

import static java.util.Objects.requireNonNull;

import io.millrace.core.coordinator.RecordFields;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.records.LogRecord;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds the committed offsets in a copy of one {@code __consumer_offsets} partition. Open transactions count as aborted. */
public final class OffsetReplay {
    private record Key(String groupId, TopicPartition name) {}

    /** The offset is null for a tombstone. */
    private record Change(long logOffset, @Nullable CommittedOffset offset) {}

    private final ClusterImage image;
    private final Map<Key, Change> committed = new HashMap<>();
    private final Map<Long, Map<Key, Change>> byTransaction = new HashMap<>();

    /** Offsets of topics that the image lacks are left out. */
    public OffsetReplay(ClusterImage image) {
        this.image = image;
    }

    public void add(RecordBatch batch) {
        if (batch.recordCount() == 0) {
            return;
        }
        if (batch.isControl()) {
            Map<Key, Change> ended = byTransaction.remove(batch.producerId());
            if (ended != null && Marker.of(batch).commit()) {
                // A commit outside the transaction prevails if it was written later.
                ended.forEach((key, change) -> committed.merge(
                        key, change, (one, other) -> one.logOffset() > other.logOffset() ? one : other));
            }
            return;
        }
        Map<Key, Change> changes = batch.isTransactional()
                ? byTransaction.computeIfAbsent(batch.producerId(), id -> new HashMap<>())
                : committed;
        try (RecordCursor cursor = batch.records()) {
            while (cursor.next()) {
                add(cursor.toRecord(), changes);
            }
        }
    }

    /** By group. */
    public Map<String, List<CommittedOffset>> offsets() {
        var byGroup = new TreeMap<String, List<CommittedOffset>>();
        committed.forEach((key, change) -> {
            if (change.offset() != null && image.topic(change.offset().topicId()) != null) {
                byGroup.computeIfAbsent(key.groupId(), id -> new ArrayList<>()).add(change.offset());
            }
        });
        return byGroup;
    }

    private void add(LogRecord record, Map<Key, Change> changes) {
        ByteBuffer in = ByteBuffer.wrap(requireNonNull(record.key()));
        if (in.getShort() == OffsetRecords.KEY_TYPE) {
            var key = new Key(RecordFields.string(in), OffsetRecords.partitionIn(in));
            byte[] value = record.value();
            changes.put(
                    key,
                    new Change(record.offset(), value == null ? null : OffsetRecords.read(key.name(), value, image)));
        }
    }
}
