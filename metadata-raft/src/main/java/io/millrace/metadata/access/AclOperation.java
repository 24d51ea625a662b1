package io.millrace.metadata.access;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an ACL allows or denies. */
public enum AclOperation {
    ALL(2),
    READ(3),
    WRITE(4),
    CREATE(5),
    DELETE(6),
    ALTER(7),
    DESCRIBE(8),
    CLUSTER_ACTION(9),
    DESCRIBE_CONFIGS(10),
    ALTER_CONFIGS(11),
    IDEMPOTENT_WRITE(12),
    // No request needs these three. They are stored so that all of a Kafka cluster's ACLs can be copied.
    CREATE_TOKENS(13),
    DESCRIBE_TOKENS(14),
    TWO_PHASE_COMMIT(15);

    private final byte code;

    AclOperation(int code) {
        this.code = (byte) code;
    }

    public static @Nullable AclOperation of(int code) {
        return Stream.of(values()).filter(each -> each.code == code).findAny().orElse(null);
    }

    /** Kafka's code for the operation, which both protocols and the metadata log use. */
    public byte code() {
        return code;
    }
}
