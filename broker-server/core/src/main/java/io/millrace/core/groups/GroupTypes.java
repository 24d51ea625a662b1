package io.millrace.core.groups;

import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.groups.classic.ClassicGroups;
import io.millrace.core.groups.common.GroupRecordType;
import io.millrace.core.groups.common.GroupType;
import io.millrace.core.groups.consumer.ConsumerGroups;
import io.millrace.core.groups.offsets.OffsetRecords;
import io.millrace.core.groups.share.ShareGroups;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The group types that the coordinator knows, and which of them owns each key type of {@code __consumer_offsets}. */
final class GroupTypes {
    static final GroupTypes REGISTERED =
            new GroupTypes(List.of(ClassicGroups.TYPE, ConsumerGroups.TYPE, ShareGroups.TYPE));

    private final Map<Short, GroupRecordType> byKeyType = new HashMap<>();

    /** Throws {@link IllegalArgumentException} if a key type would have two meanings. */
    GroupTypes(List<GroupType> types) {
        for (GroupType type : types) {
            for (GroupRecordType recordType : type.recordTypes()) {
                short keyType = recordType.keyType();
                boolean isReserved = keyType == OffsetRecords.KEY_TYPE || keyType == CoordinatorRecord.PROBE_KEY_TYPE;
                if (isReserved || byKeyType.putIfAbsent(keyType, recordType) != null) {
                    throw new IllegalArgumentException(
                            "Key type " + keyType + " of " + type + " groups is in use already");
                }
            }
        }
    }

    /** Throws {@link IllegalArgumentException} for a key type that no group type owns. */
    GroupRecordType recordType(short keyType) {
        GroupRecordType recordType = byKeyType.get(keyType);
        if (recordType == null) {
            throw ProtoValues.unknown("key type", keyType);
        }
        return recordType;
    }
}
