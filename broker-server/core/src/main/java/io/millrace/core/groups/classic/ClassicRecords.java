package io.millrace.core.groups.classic;

import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.DecodedRecord.Data;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.groups.common.GroupRecordType;
import io.millrace.core.groups.common.GroupTable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A classic group's record, in version 3 of Kafka's GroupMetadataValue. It holds a whole generation, or an empty group.
 */
final class ClassicRecords {
    private static final short VERSION = 3;

    private static final short KEY_TYPE = 2;

    static final GroupRecordType GROUP = new GroupRecordType(
            KEY_TYPE,
            ClassicRecords::replay,
            (groupId, restOfKey) -> new Data().with("group", groupId),
            ClassicRecordDecoder::decode);

    private ClassicRecords() {}

    static byte[] key(String groupId) {
        return GroupRecordType.startKey(KEY_TYPE, groupId).toArray();
    }

    static CoordinatorRecord of(String groupId, Generation generation, Collection<ClassicMember> members) {
        var value = new RecordFields()
                .int16(VERSION)
                .text(generation.protocolType())
                .int32(generation.number())
                .text(members.isEmpty() ? null : generation.protocol())
                .text(members.isEmpty() ? null : generation.leaderId())
                .int64(generation.sinceMs())
                .int32(members.size());
        for (ClassicMember member : members) {
            JoinRequest request = member.request();
            value.text(member.id())
                    .text(request.instanceId())
                    .text(request.client().id())
                    .text(request.client().host())
                    .int32(request.rebalanceTimeoutMs())
                    .int32(request.sessionTimeoutMs())
                    .sized(member.describe(generation.protocol(), false)
                            .metadata()
                            .toByteArray())
                    .sized(member.assignment().toByteArray());
        }
        return new CoordinatorRecord(key(groupId), value.toArray());
    }

    static ClassicGroupSnapshot read(byte[] value) {
        ByteBuffer in = ByteBuffer.wrap(value);
        ProtoValues.requireKnown("group version", in.getShort(), VERSION);
        String protocolType = RecordFields.string(in);
        var generation = new Generation(
                in.getInt(),
                protocolType,
                requireNonNullElse(RecordFields.nullableString(in), ""),
                requireNonNullElse(RecordFields.nullableString(in), ""),
                in.getLong());
        var members = new ArrayList<ClassicGroupSnapshot.Member>();
        for (int left = in.getInt(); left > 0; left--) {
            members.add(readMember(in, generation));
        }
        return new ClassicGroupSnapshot(generation, members);
    }

    private static void replay(GroupTable groups, String groupId, ByteBuffer restOfKey, byte @Nullable [] value) {
        if (value == null) {
            groups.replayTombstone(groupId);
        } else {
            groups.replay(groupId, new ClassicGroup(groupId, groups.log(), groups.config()).restore(read(value)));
        }
    }

    private static ClassicGroupSnapshot.Member readMember(ByteBuffer in, Generation generation) {
        String id = RecordFields.string(in);
        String instanceId = RecordFields.nullableString(in);
        var client = new ClientInfo(RecordFields.string(in), RecordFields.string(in));
        int rebalanceTimeoutMs = in.getInt();
        int sessionTimeoutMs = in.getInt();
        var request = new JoinRequest(
                id,
                instanceId,
                client,
                sessionTimeoutMs,
                rebalanceTimeoutMs,
                generation.protocolType(),
                Map.of(generation.protocol(), ByteString.copyFrom(RecordFields.bytes(in))),
                false,
                false);
        return new ClassicGroupSnapshot.Member(id, request, ByteString.copyFrom(RecordFields.bytes(in)));
    }
}
