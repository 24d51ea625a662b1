package io.millrace.core.groups.offsets;

import io.millrace.core.coordinator.CoordinatorMemory;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.common.GroupKeys;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.util.UUID;

/** A stored commit. There may be millions, so it is flat, and shares its topic's name and id with the image. */
public record CommittedOffset(
        String topic, UUID topicId, int partition, long offset, int leaderEpoch, String metadata, long commitTimeMs) {
    private static final short VERSION = 4;
    private static final int TOPIC_ID_TAG = 0;
    private static final int HEAP_BYTES = 56;

    public TopicPartition name() {
        return new TopicPartition(topic, partition);
    }

    /** With its place in a list. */
    public long heapBytes() {
        return HEAP_BYTES + CoordinatorMemory.sizeOf(metadata);
    }

    /** Reads version 4 of Kafka's layout, as {@link #toRecord} writes it. */
    public static CommittedOffset read(TopicPartition name, byte[] value, ClusterImage image) {
        ByteBuffer in = ByteBuffer.wrap(value);
        ProtoValues.requireKnown("offset version", in.getShort(), VERSION);
        long offset = in.getLong();
        int leaderEpoch = in.getInt();
        String metadata = RecordFields.compactString(in);
        long commitTimeMs = in.getLong();
        ProtoValues.requireKnown("count of tags", RecordFields.varint(in), 1);
        ProtoValues.requireKnown("tag", RecordFields.varint(in), TOPIC_ID_TAG);
        RecordFields.varint(in);
        var topicId = new UUID(in.getLong(), in.getLong());
        Topic topic = image.topic(topicId);
        return new CommittedOffset(
                topic == null ? name.topic() : topic.name(),
                topic == null ? topicId : topic.id(),
                name.partition(),
                offset,
                leaderEpoch,
                metadata,
                commitTimeMs);
    }

    public CoordinatorRecord toRecord(String groupId) {
        return new CoordinatorRecord(
                GroupKeys.offset(groupId, name()),
                new RecordFields()
                        .int16(VERSION)
                        .int64(offset)
                        .int32(leaderEpoch)
                        .compactText(metadata)
                        .int64(commitTimeMs)
                        .unsignedVarint(1)
                        .unsignedVarint(TOPIC_ID_TAG)
                        .unsignedVarint(2 * Long.BYTES)
                        .int64(topicId.getMostSignificantBits())
                        .int64(topicId.getLeastSignificantBits())
                        .toArray());
    }
}
