package io.millrace.core.groups.common;

import io.millrace.core.coordinator.DecodedRecord.Data;
import io.millrace.core.coordinator.RecordFields;
import java.nio.ByteBuffer;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One kind of record that a {@link GroupType} keeps in {@code __consumer_offsets}. Its key is the 16-bit key type, the
 * group id, and then any fields of its own.
 *
 * @param decodeKey shows a key to tools, given the group id and the rest of the key
 * @param decodeValue shows a value to tools
 */
public record GroupRecordType(
        short keyType,
        Replayer replayer,
        BiFunction<String, ByteBuffer, Data> decodeKey,
        Function<byte[], Data> decodeValue) {
    /** Applies a stored record while the partition loads. */
    public interface Replayer {
        /** {@code value} is null for a tombstone. Throws {@link IllegalArgumentException} for a malformed record. */
        void replay(GroupTable groups, String groupId, ByteBuffer restOfKey, byte @Nullable [] value);
    }

    public static RecordFields startKey(short keyType, String groupId) {
        return new RecordFields().int16(keyType).text(groupId);
    }
}
