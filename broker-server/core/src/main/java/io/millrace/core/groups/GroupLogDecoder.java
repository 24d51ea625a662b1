package io.millrace.core.groups;

import io.millrace.core.coordinator.DecodedRecord;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.common.GroupRecordType;
import io.millrace.core.groups.offsets.OffsetRecords;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Shows the records of {@code __consumer_offsets} to tools, using the coordinator's own parsers. */
public final class GroupLogDecoder {
    private GroupLogDecoder() {}

    /** A malformed record throws {@link IllegalArgumentException} or {@link java.nio.BufferUnderflowException}. */
    public static DecodedRecord decode(byte[] key, byte @Nullable [] value) {
        DecodedRecord probe = DecodedRecord.ofProbe(key);
        if (probe != null) {
            return probe;
        }
        ByteBuffer in = ByteBuffer.wrap(key);
        short keyType = in.getShort();
        if (keyType == OffsetRecords.KEY_TYPE) {
            return OffsetRecords.decode(key, value);
        }
        GroupRecordType type = GroupTypes.REGISTERED.recordType(keyType);
        return DecodedRecord.of(key, type.decodeKey().apply(RecordFields.string(in), in), value, type.decodeValue());
    }
}
