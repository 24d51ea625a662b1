package io.millrace.core.coordinator;

import org.jspecify.annotations.Nullable;

/** A record for an internal topic. Without a value, it erases its key. */
@SuppressWarnings("ArrayRecordComponent")
public record CoordinatorRecord(byte[] key, byte @Nullable [] value) {
    /** Means nothing, and is written only to see it commit. */
    static final CoordinatorRecord PROBE =
            tombstone(new RecordFields().int16(1002).text("").toArray());

    public static CoordinatorRecord tombstone(byte[] key) {
        return new CoordinatorRecord(key, null);
    }
}
