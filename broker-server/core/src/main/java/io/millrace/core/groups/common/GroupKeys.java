package io.millrace.core.groups.common;

import io.millrace.core.coordinator.RecordFields;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;

/** The keys of {@code __consumer_offsets}. Each starts with its type and its group's id. */
public final class GroupKeys {
    /** These two have Kafka's layouts, which lag monitors read. */
    public static final short OFFSET = 1;

    public static final short CLASSIC_GROUP = 2;

    /** These are far from Kafka's types, so that its tools pass them over. The journal has 1002. */
    public static final short CONSUMER_GROUP = 1000;

    public static final short CONSUMER_MEMBER = 1001;

    private GroupKeys() {}

    public static byte[] offset(String groupId, TopicPartition partition) {
        return start(OFFSET, groupId)
                .text(partition.topic())
                .int32(partition.partition())
                .toArray();
    }

    /** Reads the rest of an offset's key, after its group's id. */
    public static TopicPartition partitionIn(ByteBuffer key) {
        return new TopicPartition(RecordFields.string(key), key.getInt());
    }

    public static byte[] classicGroup(String groupId) {
        return start(CLASSIC_GROUP, groupId).toArray();
    }

    public static byte[] consumerGroup(String groupId) {
        return start(CONSUMER_GROUP, groupId).toArray();
    }

    public static byte[] consumerMember(String groupId, String memberId) {
        return start(CONSUMER_MEMBER, groupId).text(memberId).toArray();
    }

    private static RecordFields start(short type, String groupId) {
        return new RecordFields().int16(type).text(groupId);
    }
}
