package io.millrace.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One header of a record. A key may repeat. The value is shared, not copied, and compared by content. */
@SuppressWarnings("ArrayRecordComponent")
public record Header(String key, byte @Nullable [] value) {
    public Header {
        requireNonNull(key, "key");
    }

    /** A header whose value is text, in UTF-8. */
    public static Header of(String key, String text) {
        return new Header(key, text.getBytes(UTF_8));
    }

    /** The value, read as UTF-8. */
    public @Nullable String text() {
        return value == null ? null : new String(value, UTF_8);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Header that && key.equals(that.key) && Arrays.equals(value, that.value);
    }

    @Override
    public int hashCode() {
        return Objects.hash(key, Arrays.hashCode(value));
    }

    @Override
    public String toString() {
        return key + "=" + text();
    }
}
