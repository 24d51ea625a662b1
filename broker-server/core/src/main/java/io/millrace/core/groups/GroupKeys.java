package io.millrace.core.groups;

import io.millrace.core.coordinator.Fields;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;

/** The keys of {@code __consumer_offsets}. Each starts with its type and its group's id. */
final class GroupKeys {
    /** These two have Kafka's layouts, which lag monitors read. */
    static final short OFFSET = 1;

    static final short CLASSIC_GROUP = 2;

    /** These are far from Kafka's types, so that its tools pass them over. The journal has 1002. */
    static final short CONSUMER_GROUP = 1000;

    static final short CONSUMER = 1001;

    private GroupKeys() {}

    static byte[] offset(String groupId, TopicPartition partition) {
        return start(OFFSET, groupId)
                .text(partition.topic())
                .int32(partition.partition())
                .toArray();
    }

    /** Reads the rest of an offset's key, after its group's id. */
    static TopicPartition partitionIn(ByteBuffer key) {
        return new TopicPartition(Fields.string(key), key.getInt());
    }

    static byte[] classicGroup(String groupId) {
        return start(CLASSIC_GROUP, groupId).toArray();
    }

    static byte[] consumerGroup(String groupId) {
        return start(CONSUMER_GROUP, groupId).toArray();
    }

    static byte[] consumer(String groupId, String memberId) {
        return start(CONSUMER, groupId).text(memberId).toArray();
    }

    private static Fields start(short type, String groupId) {
        return new Fields().int16(type).text(groupId);
    }
}
