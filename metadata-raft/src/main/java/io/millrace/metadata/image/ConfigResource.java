package io.millrace.metadata.image;

import java.util.Comparator;
import java.util.Locale;

/** A topic, broker or group that configs are set on. */
public record ConfigResource(Type type, String name) implements Comparable<ConfigResource> {
    /** The defaults for all brokers. */
    public static final ConfigResource CLUSTER = new ConfigResource(Type.BROKER, "");

    private static final Comparator<ConfigResource> ORDER =
            Comparator.comparing(ConfigResource::type).thenComparing(ConfigResource::name);

    public enum Type {
        TOPIC,
        BROKER,
        GROUP
    }

    public static ConfigResource topic(String name) {
        return new ConfigResource(Type.TOPIC, name);
    }

    public static ConfigResource broker(int id) {
        return new ConfigResource(Type.BROKER, Integer.toString(id));
    }

    public static ConfigResource group(String id) {
        return new ConfigResource(Type.GROUP, id);
    }

    @Override
    public int compareTo(ConfigResource other) {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString() {
        return equals(CLUSTER) ? "the cluster" : type.name().toLowerCase(Locale.ROOT) + " '" + name + "'";
    }
}
