package io.millrace.client;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Properties;

/**
 * What every client's builder takes. Each typed method sets a property, so the later of two calls wins. Building throws
 * {@link IllegalArgumentException} for a bad value, and logs a warning for a property that has no effect.
 */
public abstract class ClientBuilder<B extends ClientBuilder<B>> {
    private final Map<String, Object> properties = new HashMap<>();

    protected ClientBuilder() {}

    /** One or more brokers, as {@code host:port,host:port}. The client learns of the others. Required. */
    public final B bootstrapServers(String servers) {
        return property("bootstrap.servers", servers);
    }

    /** Sets {@code client.id}, which quotas and group descriptions use. */
    public final B clientId(String id) {
        return property("client.id", id);
    }

    /** Sets a property under Kafka's name for it. The value may be text, a number, a class or a list. */
    @SuppressWarnings("unchecked") // Every builder names itself as B.
    public final B property(String name, Object value) {
        properties.put(name, requireNonNull(value, name));
        return (B) this;
    }

    /** Sets several, as from a {@link Properties} that was written for a Kafka client. */
    @SuppressWarnings("unchecked") // Every builder names itself as B.
    public final B properties(Map<?, ?> more) {
        if (more instanceof Properties layered) {
            layered.stringPropertyNames().forEach(name -> property(name, layered.getProperty(name)));
        }
        more.forEach((name, value) -> property(name.toString(), value));
        return (B) this;
    }

    protected final Map<String, Object> givenProperties() {
        return Map.copyOf(properties);
    }
}
