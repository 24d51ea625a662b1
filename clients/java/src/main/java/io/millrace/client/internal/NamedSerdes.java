package io.millrace.client.internal;

import io.millrace.client.serialization.Deserializer;
import io.millrace.client.serialization.Serde;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the serializer or deserializer that a property names. Kafka's own classes stand for their counterparts. */
public final class NamedSerdes {
    private static final Pattern KAFKAS =
            Pattern.compile("org\\.apache\\.kafka\\.common\\.serialization\\.(\\w+?)(?:Serializer|Deserializer)");

    private NamedSerdes() {}

    public static <T> T named(ClientProperties settings, String property, Class<T> role) {
        String className = settings.text(property, "");
        ClientProperties.require(!className.isEmpty(), property + " is required");
        Serde<?> counterpart = counterpartOf(className);
        return counterpart == null ? ClientProperties.instantiate(property, className, role) : role.cast(counterpart);
    }

    /** The one that is given, or else the one that the property names. */
    @SuppressWarnings("unchecked") // A class that a property names cannot be checked against T.
    public static <T> Deserializer<T> deserializer(
            @Nullable Deserializer<T> given, ClientProperties settings, String property) {
        return given == null ? named(settings, property, Deserializer.class) : given;
    }

    public static @Nullable Serde<?> counterpartOf(String className) {
        Matcher kafkas = KAFKAS.matcher(className);
        return switch (kafkas.matches() ? kafkas.group(1) : "") {
            case "ByteArray" -> Serde.bytes();
            case "String" -> Serde.strings();
            case "Short" -> Serde.shorts();
            case "Integer" -> Serde.integers();
            case "Long" -> Serde.longs();
            case "Float" -> Serde.floats();
            case "Double" -> Serde.doubles();
            case "UUID" -> Serde.uuids();
            default -> null;
        };
    }
}
