package io.millrace.security;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The supported SASL mechanisms. */
public enum SaslMechanism {
    PLAIN,
    SCRAM_SHA_256,
    SCRAM_SHA_512,
    OAUTHBEARER,
    GSSAPI;

    public static final String CHOICES = "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or GSSAPI";

    /** The mechanism with this SASL name, ignoring case, or null. */
    public static @Nullable SaslMechanism named(String name) {
        return Stream.of(values())
                .filter(each -> each.toString().equalsIgnoreCase(name))
                .findAny()
                .orElse(null);
    }

    public boolean isScram() {
        return this == SCRAM_SHA_256 || this == SCRAM_SHA_512;
    }

    /** The SASL name, such as {@code SCRAM-SHA-256}. */
    @Override
    public String toString() {
        return name().replace('_', '-');
    }
}
