package io.millrace.kafka.apis.admin;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.metadata.image.ConfigResource;
import java.util.Arrays;

/** The protocol's numbers for resources, and for the sources and types of configs. */
final class ConfigCodes {
    static final byte BROKER_LOGGER = 8;
    static final byte CLIENT_METRICS = 16;

    private ConfigCodes() {}

    static Outcome<ConfigResource.Type> resourceType(byte code) {
        return Arrays.stream(ConfigResource.Type.values())
                .filter(type -> of(type) == code)
                .map(Outcome::ok)
                .findAny()
                .orElseGet(() -> Outcome.refused(
                        ErrorCode.INVALID_REQUEST,
                        code == CLIENT_METRICS
                                ? "Clients' metrics are not collected."
                                : "There is no resource type " + code + "."));
    }

    static Outcome<ConfigResource> resource(byte typeCode, String name) {
        return resourceType(typeCode).map(type -> new ConfigResource(type, name));
    }

    static byte of(ConfigResource.Type type) {
        return switch (type) {
            case TOPIC -> 2;
            case BROKER -> 4;
            case GROUP -> 32;
        };
    }

    static byte of(ConfigEntry.Source source) {
        return switch (source) {
            case TOPIC -> 1;
            case BROKER -> 2;
            case CLUSTER -> 3;
            case FILE -> 4;
            case DEFAULT -> 5;
            case LOGGER -> 6;
            case GROUP -> 8;
        };
    }

    static byte of(ConfigEntry.DataType type) {
        return switch (type) {
            case UNKNOWN -> 0;
            case BOOLEAN -> 1;
            case STRING -> 2;
            case INT -> 3;
            case SHORT -> 4;
            case LONG -> 5;
            case DOUBLE -> 6;
            case LIST -> 7;
            case PASSWORD -> 9;
        };
    }
}
