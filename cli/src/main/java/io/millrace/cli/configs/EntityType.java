package io.millrace.cli.configs;

import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.CommandFailure;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values of --entity-type. */
enum EntityType {
    TOPICS(null),
    BROKERS(null),
    GROUPS(null),
    USERS(null),
    CLIENTS(null),
    IPS(null),
    CLIENT_METRICS("Millrace collects no client metrics, so client-metrics have no settings"),
    BROKER_LOGGERS(null);

    private final @Nullable String unsupportedReason;

    EntityType(@Nullable String unsupportedReason) {
        this.unsupportedReason = unsupportedReason;
    }

    static EntityType parse(String text) {
        return Stream.of(values())
                .filter(type -> type.plural().equals(text))
                .findAny()
                .orElseThrow(() -> new CommandFailure("--entity-type must be one of "
                        + Stream.of(values()).map(EntityType::plural).collect(joining(", "))
                        + ", not '" + text + "'"));
    }

    /** Null for a type that Millrace supports. */
    @Nullable
    String unsupportedReason() {
        return unsupportedReason;
    }

    boolean hasQuotas() {
        return this == USERS || this == CLIENTS || this == IPS;
    }

    String plural() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    String singular() {
        return plural().substring(0, plural().length() - 1);
    }
}
