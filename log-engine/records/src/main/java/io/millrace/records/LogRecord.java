package io.millrace.records;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A record copied out of its batch. Key and value are compared by content. */
@SuppressWarnings("ArrayRecordComponent")
public record LogRecord(
        long offset, long timestamp, byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LogRecord that
                && offset == that.offset
                && timestamp == that.timestamp
                && Arrays.equals(key, that.key)
                && Arrays.equals(value, that.value)
                && headers.equals(that.headers);
    }

    @Override
    public int hashCode() {
        return Objects.hash(offset, timestamp, Arrays.hashCode(key), Arrays.hashCode(value), headers);
    }
}
