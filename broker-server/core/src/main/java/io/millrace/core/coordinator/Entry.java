package io.millrace.core.coordinator;

import org.jspecify.annotations.Nullable;

/** A record for an internal topic. Without a value, it erases its key. */
@SuppressWarnings("ArrayRecordComponent")
public record Entry(byte[] key, byte @Nullable [] value) {
    /** Means nothing, and is written only to see it commit. */
    static final Entry PROBE = erasing(new Fields().int16(1002).text("").toArray());

    public static Entry erasing(byte[] key) {
        return new Entry(key, null);
    }
}
