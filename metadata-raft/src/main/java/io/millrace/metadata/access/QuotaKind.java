package io.millrace.metadata.access;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a quota limits, in bytes a second at each broker. */
public enum QuotaKind {
    FETCH("consumer_byte_rate"),
    PRODUCE("producer_byte_rate");

    private final String key;

    QuotaKind(String key) {
        this.key = key;
    }

    public static @Nullable QuotaKind withKey(String key) {
        return Stream.of(values())
                .filter(each -> each.key.equals(key))
                .findAny()
                .orElse(null);
    }

    /** The quota's name in both protocols and in the scripts. */
    public String key() {
        return key;
    }
}
