package io.millrace.core.groups.consumer;

import io.millrace.core.coordinator.DecodedRecord;
import io.millrace.core.coordinator.DecodedRecord.Data;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.common.GroupRecordType;
import io.millrace.core.groups.common.GroupTable;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.core.proto.StoredConsumerGroup;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The records of a consumer group: one for the group, and one for each member. The values are {@link ProtoValues}. */
final class ConsumerGroupRecords {
    // These are far from Kafka's key types, so that Kafka's tools skip the records.
    private static final short GROUP_KEY_TYPE = 1000;
    private static final short MEMBER_KEY_TYPE = 1001;

    static final GroupRecordType GROUP = new GroupRecordType(
            GROUP_KEY_TYPE,
            ConsumerGroupRecords::replayGroup,
            (groupId, restOfKey) -> new Data().with("groupId", groupId),
            value -> DecodedRecord.fieldsOf(ProtoValues.parse(value, StoredConsumerGroup.parser())));

    static final GroupRecordType MEMBER = new GroupRecordType(
            MEMBER_KEY_TYPE,
            ConsumerGroupRecords::replayMember,
            (groupId, restOfKey) ->
                    new Data().with("groupId", groupId).with("memberId", RecordFields.string(restOfKey)),
            value -> DecodedRecord.fieldsOf(ProtoValues.parse(value, StoredConsumer.parser())));

    private ConsumerGroupRecords() {}

    static byte[] groupKey(String groupId) {
        return GroupRecordType.startKey(GROUP_KEY_TYPE, groupId).toArray();
    }

    static byte[] memberKey(String groupId, String memberId) {
        return GroupRecordType.startKey(MEMBER_KEY_TYPE, groupId).text(memberId).toArray();
    }

    private static void replayGroup(GroupTable groups, String groupId, ByteBuffer restOfKey, byte @Nullable [] value) {
        if (value == null) {
            groups.replayTombstone(groupId);
        } else {
            getOrCreate(groups, groupId).replay(ProtoValues.parse(value, StoredConsumerGroup.parser()));
        }
    }

    private static void replayMember(GroupTable groups, String groupId, ByteBuffer restOfKey, byte @Nullable [] value) {
        String memberId = RecordFields.string(restOfKey);
        if (value == null) {
            groups.get(groupId, ConsumerGroup.class).ifPresent(group -> group.replay(memberId, null));
        } else {
            getOrCreate(groups, groupId).replay(memberId, ProtoValues.parse(value, StoredConsumer.parser()));
        }
    }

    /** After compaction, a member's record can come before its group's. */
    private static ConsumerGroup getOrCreate(GroupTable groups, String groupId) {
        return groups.get(groupId, ConsumerGroup.class)
                .orElseGet(() -> groups.replay(groupId, new ConsumerGroup(groupId, groups)));
    }
}
