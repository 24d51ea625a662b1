package io.millrace.security;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The SASL mechanisms that are spoken. */
public enum SaslMechanism {
    PLAIN,
    SCRAM_SHA_256,
    SCRAM_SHA_512;

    public static final String CHOICES = "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512";

    /** By its SASL name, in any case. */
    public static @Nullable SaslMechanism named(String name) {
        return Stream.of(values())
                .filter(each -> each.toString().equalsIgnoreCase(name))
                .findAny()
                .orElse(null);
    }

    public boolean isScram() {
        return this != PLAIN;
    }

    /** Its SASL name. */
    @Override
    public String toString() {
        return name().replace('_', '-');
    }
}
