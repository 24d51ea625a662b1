package io.millrace.core.coordinator;

import org.jspecify.annotations.Nullable;

/** A record for an internal topic. A null value makes it a tombstone. */
@SuppressWarnings("ArrayRecordComponent")
public record CoordinatorRecord(byte[] key, byte @Nullable [] value) {
    /** Reserved in every internal topic, for {@link #PROBE}. */
    public static final short PROBE_KEY_TYPE = 1002;

    /** Holds no state. A coordinator writes it only to see it commit, which proves that it still leads. */
    static final CoordinatorRecord PROBE =
            tombstone(new RecordFields().int16(PROBE_KEY_TYPE).text("").toArray());

    public static CoordinatorRecord tombstone(byte[] key) {
        return new CoordinatorRecord(key, null);
    }
}
