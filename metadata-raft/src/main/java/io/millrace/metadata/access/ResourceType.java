package io.millrace.metadata.access;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The type of resource that an ACL applies to. */
public enum ResourceType {
    TOPIC(2),
    GROUP(3),
    CLUSTER(4),
    TRANSACTIONAL_ID(5),
    // No request needs these two. They are stored so that all of a Kafka cluster's ACLs can be copied.
    DELEGATION_TOKEN(6),
    USER(7);

    /** The name of the one resource of type {@link #CLUSTER}. */
    public static final String CLUSTER_NAME = "kafka-cluster";

    private final byte code;

    ResourceType(int code) {
        this.code = (byte) code;
    }

    public static @Nullable ResourceType of(int code) {
        return Stream.of(values()).filter(each -> each.code == code).findAny().orElse(null);
    }

    /** Kafka's code for the resource type, which both protocols and the metadata log use. */
    public byte code() {
        return code;
    }
}
