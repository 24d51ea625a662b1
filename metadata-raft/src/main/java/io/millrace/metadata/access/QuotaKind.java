package io.millrace.metadata.access;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a quota limits, at each broker. */
public enum QuotaKind {
    FETCH("consumer_byte_rate", true),
    PRODUCE("producer_byte_rate", true),
    /** The percentage of one thread's time (KIP-124). */
    REQUEST("request_percentage", false),
    /** Partitions created or deleted in a second (KIP-599). */
    CONTROLLER_MUTATION("controller_mutation_rate", false),
    /** New connections in a second, from an IP address (KIP-612). */
    CONNECTION_CREATION("connection_creation_rate", true);

    private final String key;
    private final boolean isWhole;

    QuotaKind(String key, boolean isWhole) {
        this.key = key;
        this.isWhole = isWhole;
    }

    /** Whether its values are whole numbers. */
    public boolean isWhole() {
        return isWhole;
    }

    public boolean isByteRate() {
        return this == FETCH || this == PRODUCE;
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
