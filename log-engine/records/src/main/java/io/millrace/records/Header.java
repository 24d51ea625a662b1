package io.millrace.records;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One header of a record. The value is shared, not copied, and compared by content. */
@SuppressWarnings("ArrayRecordComponent")
public record Header(String key, byte @Nullable [] value) {
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Header that && key.equals(that.key) && Arrays.equals(value, that.value);
    }

    @Override
    public int hashCode() {
        return 31 * key.hashCode() + Arrays.hashCode(value);
    }
}
