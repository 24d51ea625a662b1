package io.millrace.core.groups;

import io.millrace.core.coordinator.Entry;
import io.millrace.core.coordinator.Fields;
import io.millrace.core.coordinator.StateMemory;
import io.millrace.core.coordinator.Stored;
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
    long heapBytes() {
        return HEAP_BYTES + StateMemory.sizeOf(metadata);
    }

    /** Reads version 4 of Kafka's layout, as {@link #toEntry} writes it. */
    static CommittedOffset read(TopicPartition name, byte[] value, ClusterImage image) {
        ByteBuffer in = ByteBuffer.wrap(value);
        Stored.requireKnown("offset version", in.getShort(), VERSION);
        long offset = in.getLong();
        int leaderEpoch = in.getInt();
        String metadata = Fields.compactString(in);
        long commitTimeMs = in.getLong();
        Stored.requireKnown("count of tags", Fields.varint(in), 1);
        Stored.requireKnown("tag", Fields.varint(in), TOPIC_ID_TAG);
        Fields.varint(in);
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

    Entry toEntry(String groupId) {
        return new Entry(
                GroupKeys.offset(groupId, name()),
                new Fields()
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
