package io.millrace.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.common.CommandFailure;
import io.millrace.client.internal.ClientProperties;
import io.millrace.client.internal.NamedSerdes;
import io.millrace.client.serialization.Deserializer;
import java.util.HexFormat;

/** Loads the deserializer that turns a key, value or header into the bytes that are printed. */
final class ConsoleDeserializers {
    private static final String KAFKAS_PACKAGE = "org.apache.kafka.common.serialization.";
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private ConsoleDeserializers() {}

    /** The name is a Kafka class, with or without its package; a user's class; or empty for the raw bytes. */
    static Deserializer<byte[]> named(String className) {
        String name = className.strip().replace(KAFKAS_PACKAGE, "");
        return switch (name) {
            case "", "ByteArrayDeserializer", "ByteBufferDeserializer" -> (topic, bytes) -> bytes;
            case "BytesDeserializer" -> (topic, bytes) -> escaped(bytes).getBytes(UTF_8);
            default -> {
                Deserializer<?> deserializer = load(name);
                yield (topic, bytes) ->
                        String.valueOf(deserializer.deserialize(topic, bytes)).getBytes(UTF_8);
            }
        };
    }

    private static Deserializer<?> load(String name) {
        Deserializer<?> builtIn = NamedSerdes.counterpartOf(KAFKAS_PACKAGE + name);
        try {
            return builtIn == null ? ClientProperties.instantiate("deserializer", name, Deserializer.class) : builtIn;
        } catch (IllegalArgumentException | LinkageError e) {
            throw new CommandFailure("Cannot load the deserializer " + name + "; choose Kafka's for String, Short,"
                    + " Integer, Long, Float, Double, UUID or Bytes, or a class in libs/ that implements "
                    + Deserializer.class.getName());
        }
    }

    private static String escaped(byte[] bytes) {
        var text = new StringBuilder();
        for (byte each : bytes) {
            if (each >= ' ' && each <= '~' && each != '\\') {
                text.append((char) each);
            } else {
                text.append("\\x").append(HEX.toHexDigits(each));
            }
        }
        return text.toString();
    }
}
