package io.millrace.core.groups.share;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.proto.StoredRedrivePosition;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Finds share groups' progress in a copy of one {@code __consumer_offsets} partition. */
public final class ShareProgressReplay {
    public record GroupPartition(String groupId, PartitionId partition) {}

    private final Map<GroupPartition, StoredProgress> states = new LinkedHashMap<>();
    private final Map<GroupPartition, Long> redrivePositions = new LinkedHashMap<>();

    public void add(RecordBatch batch) {
        if (batch.recordCount() > 0 && !batch.isControl()) {
            try (RecordCursor cursor = batch.records()) {
                while (cursor.next()) {
                    add(cursor.toRecord());
                }
            }
        }
    }

    /** The snapshot and the later changes of each share-partition that has any. */
    public Map<GroupPartition, List<StoredSharePartition>> states() {
        return Maps.filterValues(Maps.transformValues(states, StoredProgress::parts), parts -> !parts.isEmpty());
    }

    /** By partition of a dead letter topic. */
    public Map<GroupPartition, Long> redrivePositions() {
        return Collections.unmodifiableMap(redrivePositions);
    }

    private void add(LogRecord record) {
        ByteBuffer key = ByteBuffer.wrap(requireNonNull(record.key()));
        byte[] value = record.value();
        short keyType = key.getShort();
        if (keyType == ShareGroupRecords.PARTITION_KEY_TYPE) {
            states.computeIfAbsent(partitionIn(key), first -> new StoredProgress())
                    .apply(
                            ShareGroupRecords.slotIn(key),
                            value == null ? null : ProtoValues.parse(value, StoredSharePartition.parser()));
        } else if (keyType == ShareGroupRecords.REDRIVE_KEY_TYPE) {
            redrivePositions.compute(
                    partitionIn(key),
                    (same, old) -> value == null
                            ? null
                            : ProtoValues.parse(value, StoredRedrivePosition.parser())
                                    .getOffset());
        }
    }

    private static GroupPartition partitionIn(ByteBuffer key) {
        return new GroupPartition(RecordFields.string(key), ShareGroupRecords.partitionIn(key));
    }
}
