package io.millrace.core.groups.share;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import io.millrace.common.Uuids;
import io.millrace.core.coordinator.DecodedRecord;
import io.millrace.core.coordinator.DecodedRecord.Data;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.common.GroupRecordType;
import io.millrace.core.proto.StoredRedrivePosition;
import io.millrace.core.proto.StoredShareGroup;
import io.millrace.core.proto.StoredShareMember;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.metadata.image.PartitionId;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The records of a share group. The values are {@link ProtoValues}. */
public final class ShareGroupRecords {
    private static final short GROUP_KEY_TYPE = 1003;
    private static final short MEMBER_KEY_TYPE = 1004;
    static final short PARTITION_KEY_TYPE = 1005;
    static final short REDRIVE_KEY_TYPE = 1006;

    static final GroupRecordType GROUP = type(
            GROUP_KEY_TYPE,
            StoredShareGroup.parser(),
            (data, restOfKey) -> data,
            (group, restOfKey, value) -> group.replay(requireNonNull(value)));
    static final GroupRecordType MEMBER = type(
            MEMBER_KEY_TYPE,
            StoredShareMember.parser(),
            (data, restOfKey) -> data.with("memberId", RecordFields.string(restOfKey)),
            (group, restOfKey, value) -> group.put(RecordFields.string(restOfKey), value));
    static final GroupRecordType PARTITION = type(
            PARTITION_KEY_TYPE,
            StoredSharePartition.parser(),
            (data, restOfKey) -> withPartition(data, restOfKey).with("slot", slotIn(restOfKey)),
            (group, restOfKey, value) -> group.progress().replay(partitionIn(restOfKey), slotIn(restOfKey), value));
    static final GroupRecordType REDRIVE = type(
            REDRIVE_KEY_TYPE,
            StoredRedrivePosition.parser(),
            ShareGroupRecords::withPartition,
            (group, restOfKey, value) -> group.progress().replay(partitionIn(restOfKey), value));

    private interface Replay<V> {
        void into(ShareGroup group, ByteBuffer restOfKey, @Nullable V value);
    }

    private ShareGroupRecords() {}

    static byte[] groupKey(String groupId) {
        return GroupRecordType.startKey(GROUP_KEY_TYPE, groupId).toArray();
    }

    static byte[] memberKey(String groupId, String memberId) {
        return GroupRecordType.startKey(MEMBER_KEY_TYPE, groupId).text(memberId).toArray();
    }

    static byte[] partitionKey(String groupId, PartitionId partition, int slot) {
        return keyOf(PARTITION_KEY_TYPE, groupId, partition).int16(slot).toArray();
    }

    static byte[] redriveKey(String groupId, PartitionId partition) {
        return keyOf(REDRIVE_KEY_TYPE, groupId, partition).toArray();
    }

    private static RecordFields keyOf(short keyType, String groupId, PartitionId partition) {
        return GroupRecordType.startKey(keyType, groupId)
                .int64(partition.topicId().getMostSignificantBits())
                .int64(partition.topicId().getLeastSignificantBits())
                .int32(partition.index());
    }

    static PartitionId partitionIn(ByteBuffer key) {
        return new PartitionId(new UUID(key.getLong(), key.getLong()), key.getInt());
    }

    static int slotIn(ByteBuffer key) {
        return Short.toUnsignedInt(key.getShort());
    }

    private static Data withPartition(Data data, ByteBuffer key) {
        PartitionId partition = partitionIn(key);
        return data.with("topicId", Uuids.format(partition.topicId())).with("partition", partition.index());
    }

    private static <V extends Message> GroupRecordType type(
            short keyType, Parser<V> parser, BiFunction<Data, ByteBuffer, Data> decodeKey, Replay<V> replay) {
        GroupRecordType.Replayer replayer = (groups, groupId, restOfKey, value) -> {
            Optional<ShareGroup> known = groups.get(groupId, ShareGroup.class);
            if (value != null) {
                // After compaction, any of a group's records can come first.
                ShareGroup group = known.orElseGet(() -> groups.replay(groupId, new ShareGroup(groupId, groups)));
                replay.into(group, restOfKey, ProtoValues.parse(value, parser));
            } else if (known.isPresent() && keyType == GROUP_KEY_TYPE) {
                groups.replayTombstone(groupId);
            } else if (known.isPresent()) {
                replay.into(known.get(), restOfKey, null);
            }
        };
        return new GroupRecordType(
                keyType,
                replayer,
                (groupId, restOfKey) -> decodeKey.apply(new Data().with("groupId", groupId), restOfKey),
                value -> DecodedRecord.fieldsOf(ProtoValues.parse(value, parser)));
    }
}
